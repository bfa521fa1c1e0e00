#include "harness/api/place.h"

#include <algorithm>
#include <array>
#include <limits>

#include "harness/api/conventions.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

// In the order of enum Role.
constexpr auto kRoleNames = std::to_array<std::string_view>(
    {"none", "shape", "strides", "axis", "extent", "window", "padding", "index", "destination",
     "mask", "vector", "probability", "data", "element_count", "byte_count", "gradient"});

// Its length is an argument of its own, since the elements would be too many to write out.
bool is_tensor_data(const Place& place) {
  if (place.settings.text("as") == "content") return false;
  return place.settings.find("dtype") != nullptr || place.role() == Role::Data ||
         place.field().type.points_to(CKind::Void);
}

// For a type whose values are indices into a list of names.
void choices(Type& type, const std::vector<Code>& names, const Place& place) {
  type.max = std::ssize(names) - 1;
  for (auto [key, indices] : {std::pair("values", &type.values), {"hints", &type.hints}}) {
    for (const Literal& name : place.literals<std::string>(key)) {
      const int index = index_by_name(names, std::get<std::string>(name));
      if (index != kNone) indices->emplace_back(int64_t{index});
    }
  }
}

// The result is no argument: nothing knows it before the call.
bool is_argument(const std::vector<CField>& siblings, int index) {
  return index >= 0 && index < std::ssize(siblings) && siblings[index].name != "return";
}

}  // namespace

int sibling_named(const std::vector<CField>& siblings, const std::string& name,
                  const Setting& setting) {
  if (name == "first") return 0;
  const int index = name == "return" ? kResult : index_by_name(siblings, name);
  if (index == kNone) throw InputError("{}: there is no parameter '{}'", setting.origin, name);
  return index;
}

Expression read_expression(const Settings& settings, std::string_view key,
                           const std::vector<CField>& siblings, const Api& api) {
  try {
    return parse_expression(
        settings.text(key),
        {.param =
             [&](std::string_view name) {
               const int index = index_by_name(siblings, name);
               return is_argument(siblings, index) ? index : kNone;
             },
         .function =
             [&](std::string_view name) {
               const int index = api.find_function(name);
               return index != kNone && api.functions[index].is_available ? index : kNone;
             }});
  } catch (const InputError& error) {
    throw InputError("{}: {}", settings.find(key)->origin, error.what());
  }
}

int Place::sibling(std::string_view key) const {
  return sibling_named(siblings, settings.text(key), *settings.find(key));
}

Length Place::length(Flow flow, const Api& api) const {
  std::string text = settings.text("length");
  if (text == "annotated") {
    text = field().annotated_length();
    if (index_by_name(siblings, text) == kNone) text.clear();
  }
  Length length{.in_bytes = settings.flag("bytes")};
  if (text.empty()) throw Unmodelled(fmt::format("the length of '{}' is not known", path));
  if (text == "terminator") {
    length.from = Length::From::Terminator;
    return length;
  }
  length.param = index_by_name(siblings, text);
  if (text == "next") length.param = index + 1;
  if (text == "previous") length.param = index - 1;
  if (!is_argument(siblings, length.param)) {
    length.from = Length::From::Expression;
    length.expression = read_expression(settings, "length", siblings, api);
  } else if (flow != Flow::ToBinding || is_tensor_data(*this)) {
    length.from = Length::From::Expression;
    length.expression = {.op = Expression::Op::Param, .value = length.param};
  } else if (!siblings[length.param].type.is_integer()) {
    throw InputError("{}: '{}' is no integer, so it cannot be the length of '{}'",
                     settings.find("length")->origin, siblings[length.param].name, path);
  }
  return length;
}

Length Place::item_length(const Api& api) const {
  if (settings.find("item_length") == nullptr)
    throw Unmodelled(fmt::format("the length of the items of '{}' is not known", path));
  return {.from = Length::From::Expression,
          .expression = read_expression(settings, "item_length", siblings, api)};
}

Lifetime Place::lifetime() const {
  using enum Lifetime::Until;
  const std::string text = settings.text("kept");
  if (text.empty() || text == "call") return {.until = Return};
  if (text == "program") return {.until = ProgramEnd};
  const int param = sibling("kept");
  const bool is_deleter = param >= 0 && siblings[param].type.points_to(CKind::Function);
  return {.until = is_deleter ? Deleter : HandleReleased, .param = param};
}

Role Place::role() const {
  const auto* const found = std::ranges::find(kRoleNames, settings.text("role"));
  return found == kRoleNames.end() ? Role::None : static_cast<Role>(found - kRoleNames.begin());
}

void Place::describe_number(Type& type, const CType& c, const Api& api) const {
  if (c.kind == CKind::Float) {
    type.kind = Kind::Float;
    type.values = literals<double>("values");
    type.hints = literals<double>("hints");
    return;
  }
  if (settings.text("as") != "number") {
    if (!c.members.empty()) type.codes = index_by_name(api.code_sets, c.names.front());
    if (const Setting* codes = settings.find("codes")) {
      type.codes = index_by_name(api.code_sets, settings.text("codes"));
      if (type.codes == kNone) {
        throw InputError("{}: there is no [codes.{}]", codes->origin, settings.text("codes"));
      }
    }
  }
  if (type.codes != kNone) {
    type.kind = Kind::Code;
    choices(type, api.code_sets[type.codes].codes, *this);
    return;
  }
  type.kind = Kind::Int;
  const int unused_bits = 64 - (8 * static_cast<int>(c.size)) - (c.is_signed ? 0 : 1);
  type.max = std::numeric_limits<int64_t>::max() >> std::max(unused_bits, 0);
  type.min = c.is_signed ? -type.max - 1 : 0;
  if (settings.find("min") != nullptr) type.min = std::max(type.min, settings.integer("min"));
  if (settings.find("max") != nullptr) type.max = std::min(type.max, settings.integer("max"));
  if (type.min > type.max) throw InputError("no value of '{}' is within min and max", path);
  type.values = literals<int64_t>("values");
  type.hints = literals<int64_t>("hints");
  for (auto* list : {&type.values, &type.hints}) {
    std::erase_if(*list, [&](const Literal& item) {
      return std::get<int64_t>(item) < type.min || std::get<int64_t>(item) > type.max;
    });
  }
}

void Place::describe_file(Type& type, Kind kind, const Api& api) const {
  type.kind = kind;
  choices(type, api.files.codes, *this);
}

}  // namespace bindsan
