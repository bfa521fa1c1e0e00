#include "harness/generator/values.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "harness/support/text.h"

namespace bindsan {
namespace {

int64_t smallest_extent(const Shape& shape) {
  return shape.empty() ? 1 : std::max<int64_t>(1, *std::ranges::min_element(shape));
}

// Saturates, since a mutated shape may hold anything.
int64_t times(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<int64_t>::max() : product;
}

int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, times);
}

}  // namespace

int64_t ValueMaker::extent() { return random_.pick({1, 1, 2, 2, 2, 3, 3, 4, 5, 8}); }

const Dtype* ValueMaker::dtype() {
  if (random_.percent(60)) return find_dtype("float32");
  if (random_.percent(50)) return find_dtype(random_.pick({"float64", "int64"}));
  return find_dtype(random_.pick({"bool", "uint8", "int8", "int16", "int32", "float16", "bfloat16",
                                  "complex64", "complex128"}));
}

Theme ValueMaker::theme(const Function& function, bool has_worked) {
  Theme theme{.dtype = dtype(),
              .variety = has_worked || random_.percent(50) ? 5U : 35U,
              .conversion = random_.percent(has_worked ? 3 : 20) ? random_.next() : 0,
              .wildness = random_.pick<size_t>({0, 0, 0, 5, 15})};
  // A method such as ReadFloat16 works on nothing else.
  const std::string method = lower_case(function.managed.family);
  for (const char* name : {"int16", "int32", "float16", "bfloat16"}) {
    if (method.ends_with(name) && random_.percent(75)) theme.dtype = find_dtype(name);
  }
  size_t rank = random_.pick({0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 4, 5});
  if (function.spatial_rank > 0 && random_.percent(85)) {
    rank = function.spatial_rank + (random_.percent(80) ? 2 : 1);
  }
  theme.spatial_rank =
      function.spatial_rank > 0 ? function.spatial_rank : std::max<size_t>(rank, 3) - 2;
  // With equal extents, any two dimensions agree.
  const int64_t common = random_.percent(50) ? random_.pick({1, 2, 2, 2, 3, 4}) : 0;
  for (size_t i = 0; i < rank; ++i) theme.shape.push_back(common > 0 ? common : extent());
  if (rank > 0 && random_.percent(6)) random_.pick(theme.shape) = 0;
  theme.requires_gradient = random_.percent(12);
  theme.is_on_cuda = api_.device != Device::Cpu && random_.percent(90);
  return theme;
}

Shape ValueMaker::related_shape(Shape shape) {
  if (shape.empty()) return {extent()};
  switch (random_.below(7)) {
    case 0:
      return {};
    case 1:
      return {random_.pick(shape)};
    case 2:
      shape.erase(shape.begin() + random_.between(0, std::ssize(shape) - 1));
      break;
    case 3:
      shape.insert(shape.begin(), random_.pick(shape));
      break;
    case 4:
      random_.pick(shape) = extent();
      break;
    case 5:
      return {random_.pick(shape), random_.pick(shape)};
    default:
      std::swap(shape.back(), shape[shape.size() - std::min<size_t>(shape.size(), 2)]);
  }
  return shape;
}

int64_t ValueMaker::wild_integer(const Type& type) {
  // Sizes between these two groups would be legal, and only slow.
  if (random_.percent(80)) return random_.pick({0, 0, -1, -1, -2, -7, 5, 7, 17, 33});
  return random_.pick<int64_t>({type.min, type.max, type.max - 1, int64_t{1} << 31,
                                (int64_t{1} << 32) + 1, int64_t{1} << 62, -(int64_t{1} << 31)});
}

int64_t ValueMaker::integer(const Type& type, const Theme& theme) {
  const int64_t rank = std::max<int64_t>(1, std::ssize(theme.shape));
  const int64_t own_extent = theme.shape.empty() ? 1 : random_.pick(theme.shape);
  switch (type.role) {
    case Role::Axis:
      return random_.between(-1, rank - 1);
    case Role::Shape:
    case Role::Extent:
      return random_.percent(85) ? own_extent : extent();
    case Role::Window:
      return random_.pick({1, 1, 1, 2});
    case Role::Padding:
      return random_.pick({0, 0, 0, 0, 1});
    case Role::ElementCount:
      return random_.percent(80) || theme.is_exact ? element_count(theme.shape)
                                                   : rank + random_.between(0, 4);
    case Role::ByteCount:
      return times(element_count(theme.shape),
                   theme.dtype != nullptr ? static_cast<int64_t>(theme.dtype->size()) : 1);
    case Role::Index:
      return random_.between(0, smallest_extent(theme.shape) - 1);
    default:
      return random_.pick<int64_t>({0, 0, 1, 1, 1, 1, 2, 2, own_extent});
  }
}

double ValueMaker::real(const Type& type, const Theme& theme) {
  using Limits = std::numeric_limits<double>;
  if (random_.percent(theme.wildness)) {
    return random_.pick({0.0, -0.0, -1.0, -2.5, 1e-30, 1e30, -1e30, Limits::max(),
                         Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  }
  if (theme.holds_indices) return static_cast<double>(random_.below(2));
  if (type.role == Role::Probability) return random_.pick({0.0, 0.0, 0.1, 0.5});
  return random_.pick({0.0, 0.25, 0.5, 0.5, 1.0, 1.0, 1.0, 2.0, 2.0, 3.0});
}

int64_t ValueMaker::code(const Type& type, const Theme& theme) {
  if (random_.percent(theme.wildness)) return random_.between(0, type.max);
  const auto& [name, codes, cuda] = api_.code_sets[type.codes];
  if (theme.is_on_cuda && cuda != kNone) return cuda;
  const auto themed = std::ranges::find(codes, theme.dtype, &Code::dtype);
  const int64_t index = themed - codes.begin();
  const bool is_hinted = type.hints.empty() || std::ranges::count(type.hints, Literal(index)) > 0;
  if (theme.dtype != nullptr && themed != codes.end() && is_hinted) return index;
  if (!type.hints.empty()) return std::get<int64_t>(random_.pick(type.hints));
  return theme.is_exact || random_.percent(85) ? 0 : random_.between(0, type.max);
}

// No string holds a slash, a colon or two dots, so none is a network address or names a file
// outside the working folder.
std::string ValueMaker::text(bool is_wild) {
  if (!is_wild)
    return random_.pick({"a", "a", "b", "c", "weight", "0", "a_name_that_lives_on_the_heap"});
  if (random_.percent(20)) return std::string(random_.pick({40, 250, 1100}), 'x');
  return random_.pick({"", "", " ", ".a", "%s%s%n", "\xc3\xa9\xe2\x82\xac", "\"\\\n", "-1"});
}

Value ValueMaker::scalar(const Type& type, const Theme& theme) {
  if (!type.values.empty()) return Value::of_literal(random_.pick(type.values));
  if (type.kind == Kind::Code) return Value::of_int(code(type, theme));
  const bool is_wild = random_.percent(theme.wildness);
  if (!is_wild && !type.hints.empty() && (theme.is_exact || random_.percent(90))) {
    return Value::of_literal(random_.pick(type.hints));
  }
  switch (type.kind) {
    case Kind::Bool:
      if (type.role == Role::Gradient && !is_wild) {
        const bool is_real =
            theme.dtype != nullptr && theme.dtype->encoding >= Dtype::Encoding::Float;
        return Value::of_int(static_cast<int>(theme.requires_gradient && is_real));
      }
      return Value::of_int(static_cast<int>(random_.percent(35)));
    case Kind::Int:
      return Value::of_int(
          std::clamp(is_wild ? wild_integer(type) : integer(type, theme), type.min, type.max));
    case Kind::Float:
      return Value::of_float(real(type, theme));
    case Kind::String:
      return Value::of_text(text(is_wild));
    default:
      return Value::of_int(random_.between(0, type.max));
  }
}

size_t ValueMaker::array_length(const Type& array, const Theme& theme) {
  if (const std::optional<int64_t> length = array.length.constant()) return *length;
  if (array.length.from == Length::From::Expression) return random_.between(1, 4);
  if (random_.percent(theme.wildness)) return random_.pick({0, 0, 1, 2, 3, 5, 9});
  if (array.usual_length > 0 && random_.percent(85)) return array.usual_length;
  switch (array.role) {
    case Role::Padding:
      return theme.spatial_rank * (random_.percent(70) ? 1 : 2);
    case Role::Window:
    case Role::Extent:
      return theme.spatial_rank;
    default:
      return random_.pick<size_t>({0, 1, 1, 1, 2, 2, 2, 3, theme.spatial_rank, theme.shape.size()});
  }
}

void ValueMaker::shuffle(Shape& numbers) {
  for (size_t i = numbers.size(); i > 1; --i) std::swap(numbers[i - 1], numbers[random_.below(i)]);
}

Shape ValueMaker::strides(const Theme& theme) {
  Shape order(theme.shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const bool is_strided = theme.is_strided || (!theme.is_exact && random_.percent(50));
  if (is_strided) shuffle(order);
  Shape result(order.size());
  int64_t step = is_strided ? 2 : 1;
  for (const int64_t axis : order) {
    result[axis] = step;
    step = times(step, std::max<int64_t>(theme.shape[axis], 1));
  }
  if (is_strided && !result.empty() && random_.percent(15)) random_.pick(result) = 0;
  return result;
}

std::optional<Shape> ValueMaker::whole_array(const Type& array, const Theme& theme) {
  if (array.element().kind != Kind::Int || random_.percent(theme.wildness)) return std::nullopt;
  Shape result = theme.shape;
  if (array.role == Role::Strides) return strides(theme);
  if (array.role == Role::Axis) {
    std::iota(result.begin(), result.end(), 0);
    shuffle(result);
    if (random_.percent(60)) result.resize(std::min<size_t>(result.size(), random_.between(1, 2)));
    return result;
  }
  if (array.role != Role::Shape) return std::nullopt;
  if (theme.is_exact || random_.percent(60)) return result;
  if (random_.percent(50)) return related_shape(result);
  return Shape{element_count(result)};
}

}  // namespace bindsan
