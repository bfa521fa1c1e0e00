#include "harness/generator/repairs.h"

#include <algorithm>

namespace bindsan {
namespace {

using Spot = CallEditor::Spot;
using Tensor = CallEditor::Tensor;

constexpr int64_t kHighestRank = 6;
constexpr int64_t kLongestList = 16;

class Repair {
 public:
  Repair(CallEditor& call, const ErrorClues& clues, ValueMaker& values, Random& random)
      : call_(call), clues_(clues), values_(values), random_(random) {}

  // False if the change that it has chosen does not fit this call.
  bool attempt() {
    const size_t choice = random_.below(100);
    if (choice < 16) return follow_shapes();
    if (choice < 46) return follow_numbers();
    if (choice < 62) return follow_dtypes();
    if (choice < 68) return follow_forms();
    if (choice < 74) return follow_words();
    if (choice < 85) return guess_tensor();
    return choice < 88 ? guess_all_tensors() : guess_argument();
  }

 private:
  // Mostly one of a parameter that the message names. `choices` is not empty.
  template <typename Choice>
  Choice pick_suspect(const List<Choice>& choices) {
    List<Choice> named;
    for (const Choice& choice : choices) {
      if (std::ranges::count(clues_.params, choice.param) > 0) named.push_back(choice);
    }
    return !named.empty() && random_.percent(75) ? random_.pick(named) : random_.pick(choices);
  }

  template <typename Choice, typename Predicate>
  static List<Choice> those(List<Choice> choices, const Predicate& is_wanted) {
    std::erase_if(choices, std::not_fn(is_wanted));
    return choices;
  }

  static bool is_integer_list(const Spot& spot) {
    return spot.type->kind == Kind::Array && spot.type->element().kind == Kind::Int;
  }

  // "Expected size [2, 3], but got [4]": what is one of them becomes the other.
  bool follow_shapes() {
    if (clues_.shapes.empty()) return false;
    const Shape& wanted = random_.pick(clues_.shapes);
    const Shape& given = random_.pick(clues_.shapes);
    if (std::ssize(wanted) > kHighestRank) return false;
    const bool takes_any = wanted == given;
    const List<Spot> lists = those(spots_, [&](const Spot& spot) {
      return is_integer_list(spot) && !takes_any && numbers_in(*spot.value) == given;
    });
    const List<Tensor> tensors = those(tensors_, [&](const Tensor& tensor) {
      return takes_any ? tensor.shape() != wanted : tensor.shape() == given;
    });
    if (!lists.empty() && (tensors.empty() || random_.percent(50))) {
      *pick_suspect(lists).value = list_of(wanted);
    } else if (!tensors.empty()) {
      pick_suspect(tensors).set_shape(wanted);
    }
    return !lists.empty() || !tensors.empty();
  }

  // A number that a message may be about.
  struct Quantity {
    enum class Of : uint8_t { Rank, Extent, Length, Integer, Elements };
    int param;
    Of of;
    size_t index;  // Among the tensors or the spots.
    size_t axis;
    int64_t value;
  };

  List<Quantity> quantities() const {
    using enum Quantity::Of;
    List<Quantity> all;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      const Tensor& tensor = tensors_[i];
      all.push_back({tensor.param, Rank, i, 0, std::ssize(tensor.extents())});
      all.push_back(
          {tensor.param, Elements, i, 0, static_cast<int64_t>(tensor.element_count(1000))});
      for (size_t axis = 0; axis < tensor.extents().size(); ++axis)
        all.push_back({tensor.param, Extent, i, axis, tensor.extents()[axis].integer});
    }
    for (size_t i = 0; i < spots_.size(); ++i) {
      const auto& [param, type, value] = spots_[i];
      if (type->kind == Kind::Array) all.push_back({param, Length, i, 0, std::ssize(value->items)});
      if (type->kind == Kind::Int) all.push_back({param, Integer, i, 0, value->integer});
    }
    return all;
  }

  void set(const Quantity& quantity, int64_t number) {
    using enum Quantity::Of;
    if (quantity.of == Integer) {
      // To divide by it may be a bug, which is for later.
      const Spot& spot = spots_[quantity.index];
      if (number != 0 || spot.type->hints.empty()) *spot.value = Value::of_int(number);
    } else if (number < 0) {
      return;
    } else if (quantity.of == Extent) {
      tensors_[quantity.index].extents()[quantity.axis].integer = number;
    } else if (quantity.of == Elements) {
      Shape shape(std::max<size_t>(tensors_[quantity.index].extents().size(), 1), 1);
      random_.pick(shape) = number;
      tensors_[quantity.index].set_shape(shape);
    } else if (quantity.of == Rank && number <= kHighestRank) {
      change_rank(tensors_[quantity.index], number, random_);
    } else if (quantity.of == Length && number <= kLongestList) {
      call_.resize(spots_[quantity.index], number, values_, random_);
    }
  }

  // "Expected 4 dimensions, but got 2": a rank, an extent, a length or an integer that is the one
  // becomes the other.
  bool follow_numbers() {
    List<Quantity> all = quantities();
    if (clues_.numbers.empty() || all.empty()) return false;
    int64_t wanted = random_.pick(clues_.numbers);
    int64_t given = random_.pick(clues_.numbers);
    if (given == wanted) given = random_.pick(clues_.numbers);
    const bool minds_axis = !clues_.axes.empty() && random_.percent(70);
    // A zero is mostly what another mistake has led to, and an empty tensor reaches no kernel.
    if (wanted == 0 && random_.percent(70)) return false;
    if (random_.percent(15)) wanted += random_.pick({-1, 1});
    all = those(all, [&](const Quantity& quantity) {
      if (minds_axis && (quantity.of != Quantity::Of::Extent ||
                         std::ranges::count(clues_.axes, static_cast<int64_t>(quantity.axis)) == 0))
        return false;
      return quantity.value != wanted && (given == wanted || quantity.value == given);
    });
    if (all.empty()) return false;
    // Each sort is as likely as another, though there are many more extents than ranks.
    const Quantity::Of sort = random_.percent(50) ? pick_suspect(all).of : all.front().of;
    all = those(all, [&](const Quantity& quantity) { return quantity.of == sort; });
    const Quantity chosen = pick_suspect(all);
    if (sort == Quantity::Of::Length || random_.percent(75)) {
      set(chosen, wanted);
      return true;
    }
    for (const Quantity& quantity : all) {
      if (quantity.value == chosen.value) set(quantity, wanted);
    }
    return true;
  }

  bool follow_dtypes() {
    if (tensors_.empty() || (clues_.dtypes.empty() && random_.percent(85))) return false;
    const Tensor suspect = pick_suspect(tensors_);
    const int64_t given = suspect[kDtype];
    int64_t wanted = clues_.dtypes.empty() ? given : random_.pick(clues_.dtypes);
    if (wanted == given) wanted = random_.pick(tensors_)[kDtype];
    if (wanted == given)
      wanted = random_.below(random_.percent(50) ? 3 : call_.codes(kDtype).size());
    const bool changes_all = random_.percent(40);
    for (const Tensor& tensor : tensors_) {
      if (tensor.param == suspect.param || (changes_all && tensor[kDtype] == given)) {
        tensor[kDtype] = wanted;
        tensor[kRequiresGradient] = 0;
      }
    }
    return wanted != given;
  }

  bool follow_forms() {
    if (tensors_.empty()) return false;
    const auto is_plain = [](const Tensor& tensor) { return tensor[kForm] == 0; };
    if (clues_.forms.empty() && std::ranges::all_of(tensors_, is_plain)) return false;
    int64_t wanted = random_.percent(50) ? 0 : random_.pick(call_.function().forms);
    if (!clues_.forms.empty() && random_.percent(70)) wanted = random_.pick(clues_.forms);
    const int suspect = pick_suspect(tensors_).param;
    const bool changes_all = random_.percent(40);
    for (const Tensor& tensor : tensors_) {
      if (changes_all || tensor.param == suspect) tensor[kForm] = wanted;
    }
    return true;
  }

  bool follow_words() {
    const List<Spot> strings =
        those(spots_, [](const Spot& spot) { return spot.type->kind == Kind::String; });
    if (strings.empty() || clues_.words.empty()) return false;
    *pick_suspect(strings).value = Value::of_text(random_.pick(clues_.words));
    return true;
  }

  void guess_elements(const Tensor& tensor) {
    const size_t count = tensor.element_count(kLongestList);
    const size_t row =
        tensor.extents().empty() ? 1 : std::min(tensor.extents().back().integer, kLongestList);
    const size_t choice = random_.below(5);
    if (choice < 2) return tensor.set_elements({static_cast<double>(choice)});
    // Offsets, counts from one, and a matrix that can be inverted.
    tensor.elements().clear();
    for (size_t i = 0; i < (choice == 4 ? row + 1 : count); ++i) {
      const size_t number = choice == 4 ? static_cast<size_t>(i == 0) : i + choice - 2;
      tensor.elements().push_back(Value::of_float(static_cast<double>(number)));
    }
  }

  bool guess_tensor() {
    if (tensors_.empty()) return false;
    const Tensor tensor = pick_suspect(tensors_);
    const Shape other = random_.pick(tensors_).shape();
    const size_t choice = random_.below(100);
    if (choice < 25) {
      guess_elements(tensor);
    } else if (choice < 45) {
      change_rank(tensor, random_.below(kHighestRank), random_);
    } else if (choice < 70 && !tensor.extents().empty()) {
      int64_t& extent = random_.pick(tensor.extents()).integer;
      extent = random_.pick<int64_t>({1, 2, 3, 4, std::min<int64_t>(extent, 8) * 2,
                                      std::min<int64_t>(extent, 8) * 3,
                                      std::min<int64_t>(extent, 8) * 4, 16, 32});
    } else {
      tensor.set_shape(choice < 85 && other != tensor.shape() ? other
                                                              : values_.related_shape(other));
    }
    if (random_.percent(30)) tensor[kRequiresGradient] = 0;
    return true;
  }

  // With equal extents, any two dimensions agree.
  bool guess_all_tensors() {
    const int64_t extent = random_.between(1, 2);
    const size_t rank = random_.percent(50) ? random_.below(kHighestRank) : SIZE_MAX;
    for (const Tensor& tensor : tensors_) {
      tensor.set_shape(Shape(rank == SIZE_MAX ? tensor.extents().size() : rank, extent));
      tensor[kRequiresGradient] = 0;
    }
    return !tensors_.empty();
  }

  bool guess_argument() {
    if (spots_.empty()) return false;
    const Spot spot = pick_suspect(spots_);
    Value& value = *spot.value;
    if (spot.type->nullable && !value.is_null() && random_.percent(60)) {
      value = {};
    } else if (spot.type->kind == Kind::Bool) {
      value = Value::of_int(value.integer ^ 1);
    } else if (is_integer_list(spot) && !tensors_.empty() && random_.percent(30)) {
      value = list_of(random_.pick(tensors_).shape());
    } else if (spot.type->kind == Kind::Array && random_.percent(40)) {
      const size_t length =
          random_.percent(50) ? random_.pick(spots_).value->items.size() : random_.below(5);
      call_.resize(spot, length, values_, random_);
    } else if (Value made = call_.ordinary(*spot.type, values_, random_); !made.is_null()) {
      value = std::move(made);
    }
    return true;
  }

  CallEditor& call_;
  const ErrorClues& clues_;
  ValueMaker& values_;
  Random& random_;
  List<Spot> spots_ = call_.spots();
  List<Tensor> tensors_ = call_.tensors();
};

}  // namespace

void repair_call(CallEditor& call, const ErrorClues& clues, ValueMaker& values, Random& random) {
  constexpr int kMostAttempts = 12;
  Repair repair(call, clues, values, random);
  for (int i = 0; i < kMostAttempts && !repair.attempt();) ++i;
}

}  // namespace bindsan
