#include "harness/scan/source/source_types.h"

#include <algorithm>

#include "harness/scan/clang_types.h"

namespace bindsan {
namespace {

CXType plain(CXType type) {
  if (type.kind == CXType_Invalid) return type;
  return clang_getUnqualifiedType(
      clang_getCanonicalType(clang_getNonReferenceType(clang_getCanonicalType(type))));
}

bool is_smart_pointer(CXType type) {
  return type.kind == CXType_Record && clang_Type_getNumTemplateArguments(type) > 0 &&
         take_string(clang_getCursorSpelling(clang_getTypeDeclaration(type))).ends_with("_ptr");
}

void add_bases(CXType record, std::vector<std::string>& names) {
  clang_visitCXXBaseClasses(
      record,
      [](CXCursor base, CXClientData data) {
        auto& list = *static_cast<std::vector<std::string>*>(data);
        const CXType type = plain(clang_getCursorType(base));
        list.push_back(take_string(clang_getTypeSpelling(type)));
        add_bases(type, list);
        return CXVisit_Continue;
      },
      &names);
}

}  // namespace

CXType value_type(CXCursor expression) { return plain(clang_getCursorType(expression)); }

int64_t stride_of(CXType type) {
  // libclang gives a parameter that is written as an array that type, and not the pointer's.
  const CXType pointee = plain(type.kind == CXType_Pointer ? clang_getPointeeType(type)
                                                           : clang_getArrayElementType(type));
  if (pointee.kind == CXType_Invalid) return 0;
  // Asking for the size of a type that was never completed can crash libclang.
  if (pointee.kind == CXType_Record &&
      clang_Cursor_isNull(clang_getCursorDefinition(clang_getTypeDeclaration(pointee))) != 0) {
    return 1;
  }
  return std::max<int64_t>(clang_Type_getSizeOf(pointee), 1);
}

bool is_integer_type(CXType type) {
  return (type.kind >= CXType_Bool && type.kind <= CXType_Int128) || type.kind == CXType_Enum;
}

bool refers_to_mutable(CXType type) {
  return clang_isConstQualifiedType(clang_getPointeeType(type)) == 0;
}

std::string record_type(CXType type, Implementation& implementation) {
  type = plain(type);
  if (type.kind == CXType_Pointer) type = plain(clang_getPointeeType(type));
  if (is_smart_pointer(type)) type = plain(clang_Type_getTemplateArgumentAsType(type, 0));
  if (type.kind != CXType_Record && type.kind != CXType_Enum) return "";
  std::string name = take_string(clang_getTypeSpelling(type));
  if (type.kind == CXType_Record) {
    const auto [entry, is_new] = implementation.bases.try_emplace(name);
    if (is_new) add_bases(type, entry->second);
  } else if (!implementation.enums.contains(name)) {
    std::map<std::string, int64_t>& enumerators = implementation.enums[name];
    for_each_child(clang_getTypeDeclaration(type), [&](CXCursor child) {
      if (child.kind != CXCursor_EnumConstantDecl) return;
      enumerators[take_string(clang_getCursorSpelling(child))] =
          clang_getEnumConstantDeclValue(child);
    });
  }
  return name;
}

}  // namespace bindsan
