#include "harness/runtime/onnx/operators.h"

#include <charconv>

#include "harness/support/text.h"

namespace bindsan::onnx {
namespace {

constexpr std::string_view kTable =
#include "onnx_operators.inc"
    ;

void add_field(const std::vector<std::string_view>& parts, Operator& to) {
  const std::string_view kind = parts[0];
  if (kind == "type" || kind == "sequence") {
    TypeConstraint& type = to.types[parts[1]];
    type.is_sequence = kind == "sequence";
    for (const std::string_view dtype : split(parts.size() > 2 ? parts[2] : "", ','))
      type.dtypes.push_back(number_in(dtype));
    return;
  }
  const auto presence = static_cast<Presence>(parts[3].front());
  const std::string_view last = parts.size() > 4 ? parts[4] : "";
  if (kind == "attribute") {
    to.attributes.push_back(
        {parts[1], static_cast<AttributeType>(number_in(parts[2])), presence, split(last, ',')});
  } else {
    (kind == "in" ? to.inputs : to.outputs).push_back({parts[1], parts[2], presence, last});
  }
}

std::vector<std::vector<Operator>> read_table() {
  std::vector<std::vector<Operator>> all;
  for (const std::string_view line : split(kTable, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::vector<std::string_view> fields = split(line, ' ');
    const std::vector<std::string_view> head = split(fields[0], ':');
    if (all.empty() || all.back().back().name != head[1]) all.emplace_back();
    Operator& added = all.back().emplace_back(Operator{head[0], head[1], number_in(head[2])});
    for (size_t i = 1; i < fields.size(); ++i) add_field(split(fields[i], ':'), added);
  }
  return all;
}

}  // namespace

int number_in(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

const std::vector<std::vector<Operator>>& operators() {
  static const std::vector<std::vector<Operator>> all = read_table();
  return all;
}

}  // namespace bindsan::onnx
