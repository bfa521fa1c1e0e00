#include "harness/generator/edge_cases.h"

#include <algorithm>
#include <limits>

namespace bindsan {
namespace {

using Spot = CallEditor::Spot;
using Tensor = CallEditor::Tensor;

constexpr size_t kMostElements = 16;
constexpr size_t kHighestAddedRank = 6;

class Breaker {
 public:
  Breaker(CallEditor& call, ValueMaker& values, Random& random)
      : call_(call), values_(values), random_(random) {}

  void run() {
    List<Spot> others = spots_;
    std::erase_if(others, [](const Spot& spot) {
      return spot.type->kind == Kind::Handle && !spot.type->nullable;
    });
    if (!others.empty() && (tensors_.empty() || random_.percent(others.size() > 2 ? 45 : 25)))
      return change_argument(random_.pick(others));
    if (tensors_.empty()) return;
    const Tensor tensor = random_.pick(tensors_);
    const size_t choice = random_.below(100);
    if (choice < 25) return change_elements(tensor);
    if (choice < 58) return change_extent(tensor);
    if (choice < 70) return change_shape(tensor);
    if (choice < 82) return change_code(tensor, kDtype, random_.below(call_.codes(kDtype).size()));
    if (choice < 98) return change_form(tensor);
    pass_twice();
  }

 private:
  // Of any tensor, since an index is seldom into its own.
  int64_t some_extent() {
    const Shape shape = tensors_.empty() ? Shape() : random_.pick(tensors_).shape();
    return shape.empty() ? 1 : std::min<int64_t>(random_.pick(shape), 1 << 30);
  }

  // Just outside a range, or so far outside that no allocation is there.
  int64_t integer() {
    using Limits = std::numeric_limits<int64_t>;
    if (random_.percent(55)) {
      return random_.pick<int64_t>({0, 0, -1, -1, -2, 1, 2, 3, some_extent(), some_extent() + 1,
                                    -some_extent() - 1, 17, 70});
    }
    return random_.pick<int64_t>({100'000'000, -100'000'000, INT32_MAX, INT32_MIN, int64_t{1} << 32,
                                  int64_t{1} << 40, -(int64_t{1} << 40), int64_t{1} << 62,
                                  Limits::max(), Limits::min()});
  }

  double real() {
    using Limits = std::numeric_limits<double>;
    if (random_.percent(60)) return static_cast<double>(integer());
    return random_.pick({Limits::quiet_NaN(), Limits::quiet_NaN(), Limits::infinity(),
                         -Limits::infinity(), 1e30, -1e30, 1e-30, 0.5, -0.5, 1e5});
  }

  void change_elements(const Tensor& tensor) {
    List<Value>& elements = tensor.elements();
    const size_t count = tensor.element_count(kMostElements);
    const size_t choice = random_.below(100);
    if (choice < 40 || count == 0) return tensor.set_elements({real()});
    if (elements.empty()) tensor.set_elements({0});
    for (size_t i = 0; elements.size() < count; ++i) elements.push_back(elements[i]);
    if (choice < 80) {
      elements[random_.pick<size_t>({0, count - 1, random_.below(count)})].real = real();
    } else {
      // All differ, so that their order matters.
      for (size_t i = 0; i < count; ++i)
        elements[i].real = static_cast<double>(choice < 90 ? count - 1 - i : random_.below(4));
    }
  }

  // In one tensor, or wherever it occurs, so that what agreed still does.
  void change_extent(const Tensor& tensor) {
    if (tensor.extents().empty()) return change_shape(tensor);
    const size_t axis = random_.below(tensor.extents().size());
    int64_t& extent = tensor.extents()[axis].integer;
    const int64_t from = extent;
    const int64_t small = std::min<int64_t>(from, 64);
    auto to = random_.pick<int64_t>(
        {0, 0, 0, 1, std::max<int64_t>(small - 1, 0), small + 1, small * 2, 17, 70});
    // Beside a zero, any extent fits into memory.
    if (tensor.element_count(1) == 0 && from != 0 && random_.percent(30))
      to = std::max<int64_t>(integer(), 0);
    if (std::cmp_less_equal(tensor.element_count(64), 2 * small) && random_.percent(8)) to = 3000;
    extent = to;
    if (to > 100 || random_.percent(60)) return;
    const bool keeps_axis = random_.percent(60);
    for (const Tensor& other : tensors_) {
      for (size_t i = 0; i < other.extents().size(); ++i) {
        int64_t& each = other.extents()[i].integer;
        if (each == from && (keeps_axis ? i == axis : to <= 8)) each = to;
      }
    }
  }

  void change_shape(const Tensor& tensor) {
    const size_t rank = tensor.extents().size();
    const size_t choice = random_.below(100);
    if (choice < 20) return tensor.set_shape(Shape(random_.pick<size_t>({1, rank}), 0));
    if (choice < 30) return tensor.set_shape(Shape(rank, 1));
    const auto wanted = random_.pick<size_t>(
        {0, 1, std::max<size_t>(rank, 1) - 1, std::min(rank + 1, kHighestAddedRank)});
    const bool changes_all = random_.percent(30);
    for (const Tensor& other : tensors_) {
      if (changes_all && other.extents().size() == rank) change_rank(other, wanted, random_);
    }
    change_rank(tensor, wanted, random_);
  }

  void change_code(const Tensor& tensor, TensorParam code, int64_t to) {
    const int64_t from = std::exchange(tensor[code], to);
    if (random_.percent(40)) return;
    for (const Tensor& other : tensors_) {
      if (other[code] == from &&
          (code == kDtype || other.extents().size() == tensor.extents().size()))
        other[code] = to;
    }
  }

  void change_form(const Tensor& tensor) {
    // Equal elements would look the same in any order.
    for (const Tensor& other : tensors_) {
      if (other.elements().size() < 2 && random_.percent(50)) other.set_elements({1, 0, 0, 1, 1});
    }
    change_code(tensor, kForm,
                random_.percent(85) ? random_.pick(call_.function().forms)
                                    : static_cast<int>(random_.below(call_.codes(kForm).size())));
  }

  void pass_twice() {
    const Spot first = random_.pick(spots_);
    const Spot second = random_.pick(spots_);
    if (first.type->kind == Kind::Handle && first.type->handle == second.type->handle &&
        !second.value->is_null())
      *first.value = *second.value;
  }

  void change_list(const Spot& spot) {
    List<Value>& items = spot.value->items;
    if (!items.empty() && spot.type->element().kind == Kind::Int && random_.percent(50)) {
      std::ranges::fill(items, Value::of_int(integer()));
    } else {
      const size_t length = items.size();
      call_.resize(spot, random_.pick<size_t>({0, std::max<size_t>(length, 1) - 1, length + 1}),
                   values_, random_);
    }
  }

  void change_argument(const Spot& spot) {
    const Type& type = *spot.type;
    Value& value = *spot.value;
    if (type.nullable && !value.is_null() && (type.kind == Kind::Handle || random_.percent(15))) {
      value = {};
    } else if (type.kind == Kind::Bool) {
      value = Value::of_int(value.is_null() ? random_.between(0, 1) : value.integer ^ 1);
    } else if (type.kind == Kind::Int && random_.percent(85)) {
      value = Value::of_int(std::clamp(integer(), type.min, type.max));
    } else if (type.kind == Kind::Float) {
      value = Value::of_float(real());
    } else if (type.kind == Kind::Code) {
      value = Value::of_int(random_.between(0, type.max));
    } else if (type.kind == Kind::Array && !value.is_null()) {
      change_list(spot);
    } else if (Value made = call_.ordinary(type, values_, random_); !made.is_null()) {
      value = std::move(made);
    }
  }

  CallEditor& call_;
  ValueMaker& values_;
  Random& random_;
  List<Spot> spots_ = call_.spots();
  List<Tensor> tensors_ = call_.tensors();
};

}  // namespace

void break_one_condition(CallEditor& call, ValueMaker& values, Random& random) {
  Breaker(call, values, random).run();
}

}  // namespace bindsan
