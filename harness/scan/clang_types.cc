#include "harness/scan/clang_types.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "harness/scan/record_layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// Stops self-referring structs, and callbacks that take tables of callbacks.
constexpr int kDeepestRecord = 2;

CType describe(CXType type, CXCursor declarer, int record_depth);

std::string plain_spelling(CXType type) {
  std::string spelled;
  for (const char c : take_string(clang_getTypeSpelling(type))) {
    if (c == '*' || c == '&') {
      spelled += " * ";
    } else {
      spelled += c;
    }
  }
  std::string plain;
  for (const std::string_view word : split(spelled, ' ')) {
    if (word.empty() || word == "const" || word == "volatile" || word == "struct" ||
        word == "enum" || word.ends_with("restrict")) {
      continue;
    }
    if (!plain.empty() && word != "*") plain += ' ';
    plain += word;
  }
  return plain;
}

// The text from the comma or bracket before a parameter to its name, and a comment that follows on
// the same line. SAL annotations expand to nothing, so only the text shows them.
std::string parameter_source(CXCursor parameter) {
  CXFile file = nullptr;
  unsigned offset = 0;
  clang_getFileLocation(clang_getCursorLocation(parameter), &file, nullptr, nullptr, &offset);
  size_t size = 0;
  const char* content =
      clang_getFileContents(clang_Cursor_getTranslationUnit(parameter), file, &size);
  if (content == nullptr) return "";
  const std::string_view text(content, size);

  size_t begin = offset;
  for (int depth = 0; begin > 0; --begin) {
    const char c = text[begin - 1];
    if (depth == 0 && (c == ',' || c == '(' || c == ';')) break;
    depth += static_cast<int>(c == ')') - static_cast<int>(c == '(');
  }
  std::string_view before = trim(text.substr(begin, offset - begin));
  // A comment here belongs to the parameter on the line above.
  if (before.starts_with("//")) before.remove_prefix(std::min(before.find('\n'), before.size()));

  const std::string_view line = text.substr(offset, text.find('\n', offset) - offset);
  const size_t comment = std::min(line.find("//"), line.find("/*"));
  const size_t comma = line.find(',');
  const bool is_ours = comment != std::string_view::npos &&
                       (comment < comma || trim(line.substr(comma + 1)).starts_with("//"));
  return std::string(trim(before)) + (is_ours ? " " + std::string(trim(line.substr(comment))) : "");
}

CType describe_passed(CXType type, CXCursor declarer, int record_depth) {
  CType passed = describe(type, declarer, record_depth);
  if (passed.kind == CType::Kind::Record && !is_regular_record(type)) {
    passed.kind = CType::Kind::IrregularRecord;
    passed.members.clear();
  }
  return passed;
}

void describe_signature(CType& out, CXType type, CXCursor declarer, int record_depth) {
  std::vector<CXCursor> parameters;
  for_each_child(declarer, [&](CXCursor child) {
    if (child.kind == CXCursor_ParmDecl) parameters.push_back(child);
  });
  const int count = std::max(clang_getNumArgTypes(type), 0);
  const bool named = std::ssize(parameters) == count;
  for (int i = 0; i < count; ++i) {
    const CXCursor cursor = named ? parameters[i] : clang_getNullCursor();
    CField field{.name = take_string(clang_getCursorSpelling(cursor)),
                 .type = describe_passed(clang_getArgType(type, i), cursor, record_depth),
                 .source = named ? parameter_source(cursor) : ""};
    if (field.type.points_to(CType::Kind::Function)) {
      // What a callback owns is said where its type is defined.
      field.source += " " + take_string(clang_Cursor_getRawCommentText(
                                clang_getTypeDeclaration(clang_getArgType(type, i))));
    }
    if (field.name.empty()) field.name = "arg" + std::to_string(i);
    out.members.push_back(std::move(field));
  }
  out.members.push_back(
      {.name = "return",
       .type = describe_passed(clang_getResultType(type), clang_getNullCursor(), record_depth)});
}

void describe_fields(CType& out, CXType type, int record_depth) {
  const std::vector<CXCursor> fields = fields_of(type);
  const auto is_hidden = [](CXCursor field) {
    return clang_getCXXAccessSpecifier(field) > CX_CXXPublic || clang_Cursor_isBitField(field) != 0;
  };
  const bool is_union = clang_getTypeDeclaration(type).kind == CXCursor_UnionDecl;
  if (is_union || record_depth >= kDeepestRecord || std::ranges::any_of(fields, is_hidden)) return;
  for (const CXCursor field : fields) {
    const CXType field_type = clang_getCursorType(field);
    // An array decays to a pointer as a parameter, but not as a field.
    const bool is_array = clang_getArraySize(clang_getCanonicalType(field_type)) >= 0;
    out.members.push_back({.name = take_string(clang_getCursorSpelling(field)),
                           .type = is_array ? CType{.spelling = plain_spelling(field_type)}
                                            : describe(field_type, field, record_depth + 1),
                           .value = clang_Cursor_getOffsetOfField(field) / 8,
                           .source = take_string(clang_Cursor_getRawCommentText(field))});
  }
}

void describe_enum(CType& out, CXType type) {
  const CXCursor declaration = clang_getTypeDeclaration(type);
  out.is_signed = describe(clang_getEnumDeclIntegerType(declaration), declaration, 0).is_signed;
  for_each_child(declaration, [&](CXCursor child) {
    if (child.kind != CXCursor_EnumConstantDecl) return;
    out.members.push_back({.name = take_string(clang_getCursorSpelling(child)),
                           .value = clang_getEnumConstantDeclValue(child)});
  });
}

CType::Kind kind_of(CXTypeKind kind) {
  using enum CType::Kind;
  switch (kind) {
    case CXType_Void:
      return Void;
    case CXType_Bool:
      return Bool;
    case CXType_Char_S:
    case CXType_Char_U:
      return Char;
    case CXType_UChar:
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong:
    case CXType_SChar:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong:
    case CXType_Enum:
      return Int;
    case CXType_Float:
    case CXType_Double:
      return Float;
    case CXType_Pointer:
    case CXType_LValueReference:
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
      return Pointer;
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
      return Function;
    case CXType_Record:
      return Record;
    default:
      return Other;
  }
}

CType describe(CXType type, CXCursor declarer, int record_depth) {
  const CXType canonical = clang_getCanonicalType(type);
  CType out{.kind = kind_of(canonical.kind),
            .spelling = plain_spelling(type),
            .written = take_string(clang_getTypeSpelling(type)),
            .size = static_cast<uint32_t>(std::max(clang_Type_getSizeOf(canonical), 0LL)),
            .is_signed = canonical.kind >= CXType_Char_S && canonical.kind <= CXType_Int128,
            .is_const = clang_isConstQualifiedType(canonical) != 0};
  while (type.kind == CXType_Elaborated || type.kind == CXType_Typedef) {
    if (type.kind == CXType_Elaborated) {
      type = clang_Type_getNamedType(type);
      continue;
    }
    declarer = clang_getTypeDeclaration(type);
    out.names.push_back(take_string(clang_getCursorSpelling(declarer)));
    type = clang_getTypedefDeclUnderlyingType(declarer);
  }
  if (type.kind != canonical.kind) type = canonical;
  if (type.kind == CXType_Record || type.kind == CXType_Enum) {
    out.names.push_back(take_string(clang_getCursorSpelling(clang_getTypeDeclaration(type))));
  }

  if (out.kind == CType::Kind::Pointer) {
    const CXType element = clang_getArrayElementType(type);
    const CXType pointee = element.kind == CXType_Invalid ? clang_getPointeeType(type) : element;
    out.size = sizeof(void*);
    out.members.push_back({.type = describe(pointee, declarer, record_depth),
                           .value = std::max(clang_getArraySize(type), 0LL)});
  } else if (out.kind == CType::Kind::Function) {
    // Structs of function pointers name one another, and spelling those out again takes megabytes.
    describe_signature(out, type, declarer, record_depth == 0 ? 0 : kDeepestRecord);
  } else if (out.kind == CType::Kind::Record) {
    describe_fields(out, canonical, record_depth);
  } else if (type.kind == CXType_Enum) {
    describe_enum(out, type);
  }
  return out;
}

}  // namespace

std::string take_string(CXString text) {
  const char* characters = clang_getCString(text);
  std::string result = characters != nullptr ? characters : "";
  clang_disposeString(text);
  return result;
}

void for_each_child(CXCursor parent, std::function<void(CXCursor)> visit) {
  if (clang_Cursor_isNull(parent) != 0) return;
  clang_visitChildren(
      parent,
      [](CXCursor child, CXCursor /*parent*/, CXClientData callback) {
        (*static_cast<std::function<void(CXCursor)>*>(callback))(child);
        return CXChildVisit_Continue;
      },
      &visit);
}

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  clang_Type_visitFields(
      record,
      [](CXCursor field, CXClientData list) {
        static_cast<std::vector<CXCursor>*>(list)->push_back(field);
        return CXVisit_Continue;
      },
      &fields);
  return fields;
}

CType describe_type(CXType type, CXCursor declarer) { return describe(type, declarer, 0); }

}  // namespace bindsan
