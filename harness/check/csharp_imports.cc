// How .NET marshals each type by default, and what attributes change about that.
#include <algorithm>
#include <optional>

#include "harness/check/csharp_assemblies.h"
#include "harness/check/csharp_constants.h"
#include "harness/check/host_import.h"
#include "harness/check/syntax.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using As = Passed::As;

// What depends on the assembly and on the import's own attribute.
struct Marshalling {
  uint32_t bool_size = 4;
  Passed character;  // A char, or an element of a char[].
  Passed text;       // An element of a string.
};

TypeNames framework_types() {
  return TypeNames({{"void", Passed::nothing()},
                    {"bool Boolean", Passed::boolean(4)},
                    {"byte sbyte Byte SByte", Passed::integer(1)},
                    {"short ushort Int16 UInt16", Passed::integer(2)},
                    {"int uint Int32 UInt32", Passed::integer(4)},
                    {"long ulong Int64 UInt64 nint nuint IntPtr UIntPtr", Passed::integer(8)},
                    {"CLong CULong", Passed::c_long()},
                    {"float Single", Passed::real(4)},
                    {"double Double NFloat", Passed::real(8)},
                    {"SafeHandle HandleRef Delegate Action", Passed::pointer()}});
}

// Members of UnmanagedType.
const TypeNames& unmanaged_types() {
  static const TypeNames types = TypeNames(
      {{"I1 U1", Passed::integer(1)},
       {"I2 U2 VariantBool", Passed::integer(2)},
       {"I4 U4 Bool Error", Passed::integer(4)},
       {"I8 U8 SysInt SysUInt", Passed::integer(8)},
       {"R4", Passed::real(4)},
       {"R8", Passed::real(8)},
       {"LPStr LPWStr LPTStr LPUTF8Str BStr LPArray LPStruct FunctionPtr", Passed::pointer()}});
  return types;
}

// The characters that a member of UnmanagedType, CharSet or StringMarshalling stands for. CharSet's
// Auto is left out, since it depends on the platform.
Passed encoded_as(std::string_view member) {
  static const TypeNames encodings({{"LPStr LPUTF8Str Ansi None Utf8", Passed::integer(1)},
                                    {"LPWStr LPTStr BStr Unicode Utf16", Passed::integer(2)}});
  return encodings.find(simple_name(member)).value;
}

bool is_import_attribute(const SyntaxNode& node) {
  const std::string_view name = simple_name(node.name);
  return node.rule == "attribute" &&
         (name.starts_with("DllImport") || name.starts_with("LibraryImport"));
}

// With or without its namespace and the suffix that C# lets one leave out.
const SyntaxNode* find_attribute(const SyntaxNode& node, std::string_view wanted) {
  for (const SyntaxNode& child : node.children) {
    const std::string_view name = simple_name(child.name);
    if (child.rule == "attribute" && (name == wanted || name == std::string(wanted) + "Attribute"))
      return &child;
    // An attribute list under #if is a node of its own.
    const SyntaxNode* inner = child.rule == "conditional" ? find_attribute(child, wanted) : nullptr;
    if (inner != nullptr) return inner;
  }
  return nullptr;
}

const SyntaxNode* find_argument(const SyntaxNode& attribute, std::string_view name) {
  const auto found = std::ranges::find_if(attribute.children, [&](const SyntaxNode& argument) {
    const size_t equals = argument.text.find('=');
    return equals != std::string::npos && trim(argument.text.substr(0, equals)) == name;
  });
  return found == attribute.children.end() ? nullptr : &*found;
}

std::string_view named_argument(const SyntaxNode& attribute, std::string_view name) {
  const SyntaxNode* argument = find_argument(attribute, name);
  if (argument == nullptr) return "";
  return trim(std::string_view(argument->text).substr(argument->text.find('=') + 1));
}

Marshalling marshalling_of(const SyntaxNode& attribute, const AssemblySettings& assembly) {
  const Passed utf16 = Passed::integer(2);
  if (simple_name(attribute.name).starts_with("LibraryImport")) {
    return {.bool_size = assembly.is_unmarshalled ? 1U : 4U,
            .character = utf16,
            .text = encoded_as(named_argument(attribute, "StringMarshalling"))};
  }
  if (assembly.is_unmarshalled) return {.bool_size = 1, .character = utf16};
  const std::string_view stated = named_argument(attribute, "CharSet");
  const Passed character = encoded_as(stated.empty() ? assembly.char_set : stated);
  return {.character = character, .text = character};
}

// Moves what is in classes, at any depth, into `members`.
void take_members(std::vector<SyntaxNode>& nodes, const std::string& owner,
                  std::vector<SyntaxNode>& members) {
  for (SyntaxNode& node : nodes) {
    if (node.rule == "class") {
      take_members(node.children, node.name, members);
    } else {
      members.emplace_back(std::move(node)).owner = owner;
    }
  }
}

class CSharpReader {
 public:
  CSharpReader(const std::vector<fs::path>& files, const std::vector<SyntaxNode>& nodes)
      : assemblies_(files), constants_(nodes) {
    for (const SyntaxNode& node : nodes) define(node);
    for (const SyntaxNode& node : nodes) {
      if (node.rule == "alias") types_.define(node.name, type_of(node.type, {}));
    }
  }

  std::optional<HostImport> import_of(const SyntaxNode& method) {
    const SyntaxNode* attribute = find_attribute(method, "DllImport");
    if (attribute == nullptr) attribute = find_attribute(method, "LibraryImport");
    if (attribute == nullptr || attribute->children.empty()) return std::nullopt;
    const Marshalling rules = marshalling_of(*attribute, assemblies_.of(method.file));
    const SyntaxNode* entry = find_argument(*attribute, "EntryPoint");
    HostImport import{.symbol = entry == nullptr ? method.name : constants_.text_of(*entry, method),
                      .library = constants_.text_of(attribute->children.front(), method),
                      .file = method.file,
                      .line = method.line,
                      .result = marshalled(method, rules),
                      .has_plain_signature = named_argument(*attribute, "PreserveSig") != "false",
                      .is_conditional = method.child("conditional") != nullptr};
    // A constant from elsewhere still tells libraries apart, but names no function.
    if (import.library.empty()) import.library = attribute->children.front().text;
    if (import.symbol.starts_with('@')) import.symbol.erase(0, 1);
    for (const SyntaxNode& child : method.children) {
      if (child.rule == "parameter") import.params.push_back(parameter(child, rules));
      if (child.rule == "unreadable" || child.child("unreadable") != nullptr ||
          child.text == "__arglist") {
        import.has_plain_signature = false;
      }
    }
    return import;
  }

 private:
  void define(const SyntaxNode& node) {
    if (node.rule == "enum")
      types_.define(node.text, type_of(node.type.empty() ? "int" : node.type, {}));
    if (node.rule == "reference-type") types_.define(node.text, {.value = Passed::pointer()});
    if (node.rule == "other-type") types_.define(node.text, {});
  }

  HostValue type_of(std::string_view type, const Marshalling& rules) const {
    if (type.ends_with('?')) type.remove_suffix(1);
    if (type.starts_with("delegate*")) return {.value = Passed::pointer()};
    if (type.ends_with('*') || type.ends_with(']')) {
      const std::string_view element = type.substr(0, type.find_last_of("*["));
      return pointer_to(element, type.ends_with(']') ? rules : kRaw);
    }
    const std::string_view name = simple_name(type);
    if ((name == "Span" || name == "ReadOnlySpan") && type.ends_with('>'))
      return pointer_to(between(type, '<', '>'), kRaw);
    if (name == "char" || name == "Char") return {.value = rules.character};
    if (name == "string" || name == "String" || name == "StringBuilder") {
      return {.value = Passed::pointer(), .pointee = rules.text, .use = HostValue::Use::Text};
    }
    HostValue known = types_.find(name);
    if (known.value.as == As::Bool) known.value.size = rules.bool_size;
    return known;
  }

  HostValue pointer_to(std::string_view element, const Marshalling& rules) const {
    element = trim(element);
    if (element.ends_with('?')) element.remove_suffix(1);
    const bool is_nested =
        element.ends_with('*') || element.ends_with(']') || simple_name(element).ends_with("Span");
    return {.value = Passed::pointer(),
            .pointee = is_nested ? Passed::pointer() : type_of(element, rules).value};
  }

  // Of a parameter, or of a method's result.
  HostValue marshalled(const SyntaxNode& node, const Marshalling& rules) const {
    const std::string& spelling = node.type.empty() ? node.text : node.type;
    HostValue type =
        find_attribute(node, "MarshalUsing") != nullptr ? HostValue{} : type_of(spelling, rules);
    const SyntaxNode* attribute = find_attribute(node, "MarshalAs");
    if (attribute != nullptr && !attribute->children.empty()) {
      const std::string& member = attribute->children.front().text;
      const bool is_bool = type.value.as == As::Bool;
      type.value = unmanaged_types().find(simple_name(member)).value;
      if (is_bool && type.value.as == As::Integer) type.value.as = As::Bool;
      if (type.use == HostValue::Use::Text) type.pointee = encoded_as(member);
      if (const std::string_view element = named_argument(*attribute, "ArraySubType");
          !element.empty()) {
        type.pointee = unmanaged_types().find(simple_name(element)).value;
      }
    }
    type.spelling = spelling;
    // A custom marshaller leaves the encoding unknown, and may not free.
    type.is_freed = type.use == HostValue::Use::Text && type.pointee.as != As::Unknown;
    return type;
  }

  HostValue parameter(const SyntaxNode& node, const Marshalling& rules) const {
    HostValue type = marshalled(node, rules);
    const SyntaxNode* reference = node.child("reference");
    if (reference == nullptr) {
      type.name = node.name;
      type.is_freed = false;
      return type;
    }
    return {.name = node.name,
            .spelling = reference->text + " " + type.spelling,
            .value = Passed::pointer(),
            .pointee = type.value,
            .use = reference->text == "out" ? HostValue::Use::Output : HostValue::Use::Any,
            .is_freed = type.is_freed && reference->text == "out"};
  }

  // Nothing is converted behind a raw pointer or in a span.
  static constexpr Marshalling kRaw{.bool_size = 1, .character = Passed::integer(2)};

  Assemblies assemblies_;
  StringConstants constants_;
  TypeNames types_ = framework_types();
};

}  // namespace

std::vector<HostImport> read_csharp_imports(const std::vector<fs::path>& files) {
  std::vector<SyntaxNode> matches = match_syntax("csharp.yml", files);
  std::vector<SyntaxNode> members;
  take_members(matches, "", members);
  CSharpReader reader(files, members);
  std::vector<HostImport> imports;
  const auto add_unread = [&](const SyntaxNode& node) {
    if (is_import_attribute(node)) imports.push_back({.file = node.file, .line = node.line});
  };
  for (const SyntaxNode& node : members) {
    std::optional<HostImport> import =
        node.rule == "import" ? reader.import_of(node) : std::nullopt;
    if (import) {
      imports.push_back(std::move(*import));
    } else {
      add_unread(node);
      std::ranges::for_each(node.children, add_unread);
    }
  }
  return imports;
}

}  // namespace bindsan
