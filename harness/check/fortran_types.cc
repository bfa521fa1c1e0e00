#include "harness/check/fortran_types.h"

#include <algorithm>

namespace bindsan {
namespace {

using As = Passed::As;
using Use = HostValue::Use;
using Variable = FortranScope::Variable;

// The kinds of iso_c_binding and iso_fortran_env. Common compilers number kinds by their bytes.
const TypeNames& standard_kinds() {
  static const TypeNames kinds(
      {{"1 c_bool c_char c_signed_char c_int8_t c_int_least8_t int8", Passed::integer(1)},
       {"2 c_short c_int16_t c_int_least16_t int16", Passed::integer(2)},
       {"4 c_int c_int32_t c_int_least32_t c_float int32 real32 kind(0) kind(1)",
        Passed::integer(4)},
       {"8 c_long_long c_int64_t c_int_least64_t c_intmax_t c_intptr_t c_ptrdiff_t c_size_t "
        "c_double int64 real64 kind(0d0) kind(1d0) kind(0.d0) kind(1.d0) kind(0.0d0) kind(1.0d0)",
        Passed::integer(8)},
       {"c_long", Passed::c_long()}});
  return kinds;
}

std::string without_spaces(std::string_view text) {
  std::string packed(text);
  std::erase(packed, ' ');
  return packed;
}

// The standard name that a kind comes down to; empty if there is none, or more than one.
std::string resolve(std::string kind, const FortranScopes& scopes) {
  constexpr int kMostSteps = 16;  // Constants may go round in circles.
  for (int step = 0; step < kMostSteps; ++step) {
    if (standard_kinds().find(kind).value.as != As::Unknown) return kind;
    std::set<std::string> values;
    for (const std::vector<const FortranScope*>& group : scopes) {
      for (const FortranScope* scope : group) values.merge(scope->definitions(kind));
      if (!values.empty()) break;
    }
    if (values.size() != 1) break;
    kind = *values.begin();
  }
  return "";
}

HostValue scalar_of(const Variable& variable, const FortranScopes& scopes) {
  if (!variable.type || variable.is_ambiguous) return {};
  const auto& [spelling, base, kind, length] = *variable.type;
  HostValue scalar{.spelling = spelling};
  const std::string standard = resolve(kind, scopes);
  const Passed bytes = standard_kinds().find(standard).value;
  if (base == "procedure" || (base == "type" && (kind == "c_ptr" || kind == "c_funptr"))) {
    scalar.value = Passed::pointer();
    scalar.pointee = Passed::nothing();
  } else if (base == "type" && kind == "*") {
    scalar.value = Passed::nothing();
  } else if (base == "integer") {
    scalar.value = bytes;
    if (standard != "c_intptr_t" && standard != "c_size_t") scalar.use = Use::Number;
  } else if (bytes.as != As::Unknown) {
    if (base == "character") scalar.value = bytes;
    if (base == "logical") scalar.value = Passed::boolean(bytes.size);
    if (base == "real") scalar.value = Passed::real(bytes.size);
  }
  return scalar;
}

bool has_descriptor(const Variable& variable) {
  const auto is_assumed = [](std::string_view bound) {
    return bound.ends_with(':') || bound == "..";
  };
  const std::string bounds = variable.bounds.value_or("");
  return variable.attributes.contains("allocatable") || variable.attributes.contains("pointer") ||
         variable.type->length == "*" || std::ranges::any_of(fortran_items(bounds), is_assumed);
}

void read_selector(std::string_view selector, FortranType& type) {
  // A character's length comes before its kind.
  bool is_length = type.base == "character";
  for (const std::string_view item : fortran_items(selector)) {
    FortranCursor cursor(item);
    const std::string_view keyword = cursor.word();
    const bool is_named = cursor.skip("=");
    if (is_named) is_length = keyword == "len";
    (is_length ? type.length : type.kind) = without_spaces(is_named ? cursor.rest() : item);
    is_length = false;
  }
}

}  // namespace

std::optional<FortranType> take_fortran_type(FortranCursor& cursor) {
  // With the kind that each has if none is given. A compiler's flags often change that of a real.
  static const std::map<std::string_view, std::string_view> bases = {
      {"integer", "4"}, {"logical", "4"}, {"character", "1"}, {"doubleprecision", "8"},
      {"real", ""},     {"complex", ""},  {"type", ""},       {"class", ""},
      {"procedure", ""}};
  FortranCursor after = cursor;
  std::string base(after.word());
  if (base == "double") base += after.word();
  const auto found = bases.find(base);
  if (found == bases.end()) return std::nullopt;
  FortranType type{.base = base == "doubleprecision" ? "real" : base,
                   .kind = std::string(found->second)};
  const bool has_star = after.skip("*");
  if (const std::optional<std::string_view> selector = after.group()) {
    read_selector(*selector, type);
  } else if (has_star) {
    read_selector(after.word(), type);
  }
  type.spelling = trim(cursor.rest().substr(0, cursor.rest().size() - after.rest().size()));
  cursor = after;
  return type;
}

void FortranScope::read(std::string_view statement) {
  FortranCursor cursor(statement);
  Variable common{.type = take_fortran_type(cursor)};
  if (!common.type) {
    FortranCursor after = cursor;
    const std::string_view keyword = after.word();
    if (keyword == "use") return read_use(after);
    if (std::ranges::count(split("value dimension intent allocatable pointer", ' '), keyword) == 0)
      return;
  }
  // A statement such as `value :: x` has an attribute in the place of the type.
  for (bool is_first = !common.type; is_first || cursor.skip(","); is_first = false) {
    const std::string name(cursor.word());
    const std::optional<std::string_view> detail = cursor.group();
    common.attributes[name] = without_spaces(detail.value_or(""));
    if (name == "dimension" && detail) common.bounds = detail;
  }
  cursor.skip("::");
  read_entities(cursor.rest(), common);
}

void FortranScope::read_use(FortranCursor cursor) {
  for (const std::string_view item : fortran_items(cursor.rest())) {
    // The first of them follows "only:".
    FortranCursor renaming(item.substr(item.rfind(':') + 1));
    const std::string local(renaming.word());
    if (renaming.skip("=>") && renaming.rest() != local)
      definitions_[local].emplace(renaming.rest());
  }
}

void FortranScope::read_entities(std::string_view list, const Variable& common) {
  for (const std::string_view item : fortran_items(list)) {
    FortranCursor entity(item);
    const std::string name(entity.word());
    if (name.empty()) continue;
    if (common.type) declare(name, *common.type);
    Variable& variable = variables_[name];
    variable.attributes.insert(common.attributes.begin(), common.attributes.end());
    if (common.bounds) variable.bounds = common.bounds;
    if (const std::optional<std::string_view> bounds = entity.group()) variable.bounds = bounds;
    if (common.attributes.contains("parameter") && entity.skip("="))
      definitions_[name].insert(without_spaces(entity.rest()));
  }
}

void FortranScope::declare(std::string_view name, const FortranType& type) {
  Variable& variable = variables_[std::string(name)];
  variable.is_ambiguous = variable.type.has_value();
  variable.type = type;
}

std::set<std::string> FortranScope::definitions(const std::string& name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? std::set<std::string>() : found->second;
}

Variable FortranScope::variable(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? Variable{} : found->second;
}

HostValue fortran_argument(const Variable& variable, const FortranScopes& scopes) {
  if (!variable.type || variable.is_ambiguous) return {};
  HostValue scalar = scalar_of(variable, scopes);
  if (variable.type->base == "procedure") return scalar;
  if (variable.attributes.contains("value")) {
    scalar.spelling += ", value";
    return scalar;
  }
  HostValue pointer{
      .spelling = scalar.spelling, .value = Passed::pointer(), .pointee = scalar.value};
  if (variable.bounds) pointer.spelling += ", dimension(" + *variable.bounds + ")";
  if (has_descriptor(variable)) {
    pointer.pointee = {.as = As::Descriptor};
  } else if (!variable.bounds) {
    const auto intent = variable.attributes.find("intent");
    const bool is_output = intent != variable.attributes.end() && intent->second == "out";
    // A lone character often stands for the start of a string, or of any memory.
    if (variable.type->base != "character") pointer.use = is_output ? Use::Output : Use::Reference;
  }
  return pointer;
}

HostValue fortran_result(const Variable& variable, const FortranScopes& scopes) {
  return scalar_of(variable, scopes);
}

}  // namespace bindsan
