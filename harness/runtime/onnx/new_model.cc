// A model of one operator. Its inputs mostly agree with each other and with its attributes, which
// gets them past the first checks. Then one thing or another is made not to.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/runtime/onnx/operators.h"
#include "harness/runtime/onnx/programs.h"
#include "harness/runtime/onnx_writer.h"
#include "harness/support/text.h"

namespace bindsan::onnx {
namespace {

using Shape = std::vector<int64_t>;

bool is_index(int dtype) { return dtype == kInt32 || dtype == kInt64; }

Bytes float_field(uint64_t field, double value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(float)>>(static_cast<float>(value));
  return protobuf::varint((field << 3) | 5) + Bytes(bytes.data(), bytes.size());
}

class ModelMaker {
 public:
  ModelMaker(const Operator& schema, Random& random) : schema_(schema), random_(random) {
    const int64_t common = random.percent(40) ? random.pick({1, 2, 2, 3, 4}) : 0;
    shape_.resize(random.pick({0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5}));
    for (int64_t& each : shape_) each = common > 0 ? common : extent();
    // A kernel often has a short cut for dtypes that are the same.
    const bool dtypes_agree = random.percent(30);
    for (const auto& [name, type] : schema.types) {
      if (dtypes_agree && !dtypes_.empty() &&
          std::ranges::count(type.dtypes, dtypes_.begin()->second) > 0) {
        dtypes_.emplace(name, dtypes_.begin()->second);
        continue;
      }
      const bool takes_floats = std::ranges::count(type.dtypes, kFloat) > 0 && random.percent(25);
      dtypes_[name] = takes_floats || type.dtypes.empty() ? kFloat : random.pick(type.dtypes);
    }
  }

  std::string program() {
    Bytes node = message(4, schema_.name) + message(7, schema_.domain);
    for (const Attribute& each : schema_.attributes) {
      if (each.presence == Presence::Single || random_.percent(optional_chance_))
        node += attribute(each);
    }
    for (const std::string& name : ports(schema_.inputs, &ModelMaker::add_input))
      node += message(1, name);
    for (const std::string& name : ports(schema_.outputs, &ModelMaker::add_output))
      node += message(2, name);
    const Bytes bytes =
        model("generated", graph_ + message(1, node), Bytes(schema_.domain), schema_.version);
    return program_for(fmt::format("file(\"generated-{}.onnx\", {})", schema_.name, quoted(bytes)),
                       signature_, random_);
  }

 private:
  bool is_wild() { return random_.percent(wildness_); }
  int64_t rank() const { return std::ssize(shape_); }
  int64_t extent() { return random_.pick({1, 1, 2, 2, 3, 3, 4, 5, 8, 16}); }

  int64_t wild_integer() {
    if (random_.percent(65))
      return random_.pick({0, 0, -1, -1, -2, -7, 5, 7, 17, 33, 100, -100, 5000});
    return random_.pick<int64_t>(
        {INT32_MAX, INT32_MIN, int64_t{1} << 32, int64_t{1} << 62, INT64_MIN, 1 << 20});
  }

  int64_t integer(std::string_view name) {
    if (is_wild()) return wild_integer();
    if (name.starts_with("ax")) return random_.between(-1, std::max<int64_t>(rank() - 1, 0));
    if (name == "block_size") return 16;
    if (name == "bits") return random_.pick({2, 4, 4, 8});
    const std::string lower = lower_case(name);
    if (name.size() == 1 || mentions_any(lower, {"size", "num", "n_", "channels"}))
      return named_extent(name);
    if (mentions_any(lower, {"stride", "dilation", "kernel", "group"}))
      return random_.pick({1, 1, 2});
    if (mentions_any(lower, {"shape", "len", "repeat"})) return random_.pick({1, 2, 2, 3, 4});
    return random_.pick({0, 0, 0, 1, 1, 1, 2});
  }

  double real() {
    if (is_wild())
      return random_.pick<double>({0, -1, 1e-30, 1e30, -1e30, 1e9, 100, INFINITY, NAN});
    return random_.pick({0.0, 0.5, 1.0, 1.0, 1.0, 2.0});
  }

  // Of a list that may have an element for each axis, or each spatial one, or as many as the
  // others.
  int64_t list_length(std::string_view name) {
    if (is_wild()) return random_.pick({0, 1, 2, 3, 9});
    const bool is_windowed =
        std::ranges::count(schema_.attributes, "strides", &Attribute::name) > 0;
    const int64_t axes = is_windowed ? std::max<int64_t>(rank() - 2, 1) : rank();
    if (name == "pads") return 2 * axes;
    return is_windowed || lists_follow_rank_ ? axes : usual_length_;
  }

  int64_t named_extent(std::string_view name) {
    if (name == "?") return extent();
    if (number_in(name) > 0) return number_in(name);
    if (name == "num_directions") return 1;
    const auto [entry, is_new] = extents_.try_emplace(name, extent());
    // So that it is a multiple of the number of heads, whatever that is.
    if (is_new && name.ends_with("hidden_size") && random_.percent(70))
      entry->second = named_extent("num_heads") * named_extent("head_size");
    return entry->second;
  }

  Shape usual_shape(const Port& port, int dtype) {
    const bool is_first = signature_.inputs.empty() && !has_weights_;
    const bool is_list =
        !is_first && is_index(dtype) && schema_.types.at(port.type).dtypes.size() <= 2;
    if (port.shape == "-" && random_.percent(85)) return {};
    if (port.shape == "?" && !is_first) return {list_length(port.name)};
    if (!port.shape.empty() && port.shape != "-" && random_.percent(90)) {
      Shape shape;
      for (const std::string_view product : split(port.shape, ',')) {
        int64_t& each = shape.emplace_back(1);
        for (const std::string_view factor : split(product, '*')) each *= named_extent(factor);
      }
      return shape;
    }
    if (is_first) return shape_;
    if (is_list && random_.percent(60)) return {list_length(port.name)};
    if (mentions_any(lower_case(port.name), {"scale", "zero_point"}) && random_.percent(60))
      return {};
    if (!shape_.empty() && random_.percent(25))
      return {random_.percent(50) ? shape_.back() : random_.pick(shape_)};
    return shape_;
  }

  void disturb(Shape& shape) {
    if (shape.empty() || random_.percent(15)) return shape.push_back(random_.pick({0, 1, 2}));
    if (random_.percent(30)) return shape.resize(random_.below(shape.size()));
    random_.pick(shape) = random_.pick({0, 0, 1, 1, 2, 7, 33});
  }

  Tensor tensor_for(const Port& port, const std::string& name) {
    Tensor tensor{.name = name, .dtype = dtypes_[port.type], .elements = {}};
    tensor.shape = usual_shape(port, tensor.dtype);
    if (signature_.inputs.empty() && !has_weights_) shape_ = tensor.shape;
    if (is_wild()) disturb(tensor.shape);
    const bool copies_shape = mentions_any(port.name, {"shape", "sizes"}) && random_.percent(40);
    for (size_t count = copies_shape && rank() > 0 ? rank() : random_.between(1, 4);
         tensor.elements.size() < count;) {
      const int64_t whole =
          copies_shape && rank() > 0 ? shape_[tensor.elements.size()] : integer(port.name);
      tensor.elements.push_back(is_index(tensor.dtype) ? static_cast<double>(whole) : real());
    }
    return tensor;
  }

  // Only for floats, indices and strings.
  Bytes tensor_proto(const Tensor& tensor) {
    Bytes bytes = number(2, tensor.dtype) + message(8, tensor.name);
    for (const int64_t each : tensor.shape) bytes += number(1, each);
    for (int64_t i = 0; i < element_count(tensor.shape); ++i) {
      const double element = tensor.elements[i % tensor.elements.size()];
      if (tensor.dtype == kFloat) bytes += float_field(4, element);
      if (tensor.dtype == kString) bytes += message(6, word({}));
      if (is_index(tensor.dtype))
        bytes += number(tensor.dtype == kInt64 ? 7 : 5, static_cast<int64_t>(element));
    }
    return bytes;
  }

  void add_input(const Port& port, const std::string& name) {
    constexpr int64_t kMostWeights = 256;
    const bool is_sequence = schema_.types.at(port.type).is_sequence;
    const Tensor tensor = tensor_for(port, is_sequence ? name + "_item" : name);
    const bool can_be_weights =
        tensor.dtype == kFloat || tensor.dtype == kString || is_index(tensor.dtype);
    if (can_be_weights && element_count(tensor.shape) <= kMostWeights &&
        random_.percent(tensor.dtype == kString ? 70 : weights_chance_)) {
      graph_ += message(5, tensor_proto(tensor));
      has_weights_ = true;
    } else {
      Bytes extents;
      for (const int64_t each : tensor.shape) extents += message(1, number(1, each));
      graph_ += input(tensor.name, tensor_type(tensor.dtype, states_shapes_ ? extents : ""));
      signature_.inputs.push_back(tensor);
    }
    if (is_sequence) graph_ += node("SequenceConstruct", {tensor.name, tensor.name}, name);
  }

  void add_output(const Port& port, const std::string& name) {
    graph_ += message(12, message(1, name));
    signature_.outputs.push_back({.name = name, .dtype = dtypes_[port.type], .shape = shape_});
  }

  // One that is left out has no name.
  std::vector<std::string> ports(const std::vector<Port>& all,
                                 void (ModelMaker::*add)(const Port&, const std::string&)) {
    std::vector<std::string> names;
    for (const Port& port : all) {
      const bool is_only_output = &port == schema_.outputs.data();
      if (port.presence == Presence::Optional && !is_only_output &&
          !random_.percent(optional_chance_)) {
        names.emplace_back();
        continue;
      }
      for (int64_t count = port.presence == Presence::Variadic ? random_.between(1, 3) : 1;
           count > 0; --count) {
        names.push_back(fmt::format("{}{}", &all == &schema_.inputs ? 'x' : 'y', names.size()));
        (this->*add)(port, names.back());
      }
    }
    while (!names.empty() && names.back().empty()) names.pop_back();
    return names;
  }

  Bytes word(const std::vector<std::string_view>& words) {
    if (!words.empty() && !is_wild()) return Bytes(random_.pick(words));
    return random_.pick({"", "a", "a", "b c", "1", "ij,jk->ik", "...i->i", "ii", "linear", "cubic",
                         "Tanh", "a_string_that_lives_on_the_heap"});
  }

  // The attribute that names the dtype of the output.
  int64_t dtype_or_integer(std::string_view name) {
    const bool is_dtype = name == "to" || name.ends_with("dtype") || name.ends_with("datatype");
    return is_dtype && !is_wild() ? dtypes_[schema_.outputs.front().type] : integer(name);
  }

  Bytes attribute(const Attribute& schema) {
    using enum AttributeType;
    Bytes bytes = message(1, schema.name) + number(20, static_cast<int>(schema.type));
    if (schema.type == Float) bytes += float_field(2, real());
    if (schema.type == Int) bytes += number(3, dtype_or_integer(schema.name));
    if (schema.type == String) bytes += message(4, word(schema.words));
    if (schema.type == Tensor) {
      bytes += message(
          5, tensor_proto(
                 {.dtype = kFloat, .shape = {list_length(schema.name)}, .elements = {real()}}));
    }
    for (int64_t count = list_length(schema.name); count > 0; --count) {
      if (schema.type == Floats) bytes += float_field(7, real());
      if (schema.type == Ints) bytes += number(8, integer(schema.name));
      if (schema.type == Strings) bytes += message(9, word(schema.words));
    }
    return message(5, bytes);
  }

  const Operator& schema_;
  Random& random_;
  // Chances in a hundred.
  size_t wildness_ = random_.pick({0, 5, 10, 10, 20, 40});
  size_t optional_chance_ = random_.pick({10, 30, 50, 90});
  size_t weights_chance_ = random_.pick({0, 0, 30, 70});
  bool states_shapes_ = random_.percent(25);
  bool lists_follow_rank_ = random_.percent(50);
  int64_t usual_length_ = random_.between(1, 3);
  Shape shape_;  // Of the first input.
  std::map<std::string_view, int> dtypes_;
  std::map<std::string_view, int64_t> extents_;
  bool has_weights_ = false;
  Bytes graph_;
  Signature signature_;
};

}  // namespace

std::string program_for_new_model(Random& random) {
  // Of two operators, the one with more pairs of dtypes and more to set gets the turn.
  const auto breadth = [](const Operator& each) {
    size_t dtypes = 1;
    for (const auto& [name, type] : each.types) dtypes *= type.dtypes.size();
    return (dtypes / 8) + each.inputs.size() + each.attributes.size();
  };
  const std::vector<Operator>* versions = &random.pick(operators());
  if (const auto& other = random.pick(operators());
      breadth(other.back()) > breadth(versions->back()))
    versions = &other;
  return ModelMaker(random.percent(70) ? versions->back() : random.pick(*versions), random)
      .program();
}

}  // namespace bindsan::onnx
