#include "harness/scan/record_layout.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "harness/scan/clang_types.h"

namespace bindsan {
namespace {

// Anything that needs more starts at a stack slot of its own choosing, or in a vector register.
constexpr int64_t kWord = 8;

struct Layout {
  int64_t size = 0;
  int64_t alignment = 1;
};

int64_t round_up(int64_t number, int64_t step) { return (number + step - 1) / step * step; }

// A base hides fields from us, and the rest make C++ pass the address of a copy.
bool changes_passing(CXCursor member) {
  if (member.kind == CXCursor_CXXBaseSpecifier || clang_CXXMethod_isVirtual(member) != 0)
    return true;
  const bool is_special = member.kind == CXCursor_Destructor ||
                          clang_CXXConstructor_isCopyConstructor(member) != 0 ||
                          clang_CXXConstructor_isMoveConstructor(member) != 0;
  return is_special && clang_CXXMethod_isDefaulted(member) == 0;
}

bool is_like_c_struct(CXType record) {
  const CXCursor declaration = clang_getTypeDeclaration(record);
  bool is_like = true;
  // An instance of a template shows no members of its own.
  for (const CXCursor cursor : {declaration, clang_getSpecializedCursorTemplate(declaration)}) {
    for_each_child(clang_getCursorDefinition(cursor),
                   [&](CXCursor member) { is_like = is_like && !changes_passing(member); });
  }
  return is_like;
}

std::optional<Layout> natural_layout(CXType type);

std::optional<Layout> natural_record_layout(CXType record) {
  const bool is_union = clang_getTypeDeclaration(record).kind == CXCursor_UnionDecl;
  Layout whole;
  for (const CXCursor field : fields_of(record)) {
    const std::optional<Layout> part = natural_layout(clang_getCursorType(field));
    if (!part) return std::nullopt;
    const int64_t first_bit = clang_Cursor_getOffsetOfField(field);
    int64_t bits = 8 * part->size;
    if (clang_Cursor_isBitField(field) != 0) {
      bits = clang_getFieldDeclBitWidth(field);
    } else if (first_bit != (is_union ? 0 : 8 * round_up(whole.size, part->alignment))) {
      return std::nullopt;
    }
    whole = {.size = std::max(whole.size, (first_bit + bits + 7) / 8),
             .alignment = std::max(whole.alignment, part->alignment)};
  }
  whole.size = round_up(whole.size, whole.alignment);
  const bool is_natural = whole.size > 0 && whole.size == clang_Type_getSizeOf(record);
  return is_natural && is_like_c_struct(record) ? std::optional(whole) : std::nullopt;
}

// What it would be with no attribute or pragma. Nothing if the real one differs.
std::optional<Layout> natural_layout(CXType type) {
  type = clang_getCanonicalType(type);
  if (type.kind == CXType_LValueReference) return Layout{.size = kWord, .alignment = kWord};
  const Layout real{.size = clang_Type_getSizeOf(type), .alignment = clang_Type_getAlignOf(type)};
  if (real.size < 0 || real.alignment > kWord) return std::nullopt;
  if (type.kind == CXType_Record) return natural_record_layout(type);
  if (type.kind != CXType_ConstantArray) return real;
  std::optional<Layout> array = natural_layout(clang_getArrayElementType(type));
  if (array) array->size = real.size;
  return array;
}

}  // namespace

bool is_regular_record(CXType record) { return natural_layout(record).has_value(); }

}  // namespace bindsan
