// The schemas of the operators that ONNX Runtime has a CPU kernel for.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace bindsan::onnx {

enum class Presence : char { Single = 'S', Optional = 'O', Variadic = 'V' };

// As AttributeProto numbers them.
enum class AttributeType : uint8_t {
  Float = 1,
  Int = 2,
  String = 3,
  Tensor = 4,
  Floats = 6,
  Ints = 7,
  Strings = 8
};

struct TypeConstraint {
  std::vector<int> dtypes;
  bool is_sequence = false;
};

struct Port {
  std::string_view name;
  std::string_view type;  // A key of Operator::types.
  Presence presence;
  // As its description has it: extents such as "N,3*H,?", "-" for a scalar, or nothing.
  std::string_view shape;
};

struct Attribute {
  std::string_view name;
  AttributeType type;
  Presence presence;
  std::vector<std::string_view> words;  // That its description quotes.
};

struct Operator {
  std::string_view domain;
  std::string_view name;
  int version = 0;
  std::map<std::string_view, TypeConstraint> types;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Attribute> attributes;
};

// Each with all its versions, the newest last.
const std::vector<std::vector<Operator>>& operators();

// Zero if the text is no number.
int number_in(std::string_view text);

}  // namespace bindsan::onnx
