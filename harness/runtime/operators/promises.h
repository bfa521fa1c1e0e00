// Holds one call of an operator to what its schema promises.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/hash.h>

#include <optional>
#include <string_view>

#include "harness/runtime/operators/forms.h"

namespace bindsan::operators {

using Stack = std::vector<c10::IValue>;

template <typename Visit>
void for_each_tensor(const c10::IValue& value, const Visit& visit) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) visit(value.toTensor());
  } else if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) for_each_tensor(item, visit);
  }
}

inline bool is_dense(const Tensor& tensor) {
  return tensor.layout() == at::kStrided && tensor.has_storage() && !tensor.is_nested() &&
         tensor.storage().data() != nullptr;
}

inline bool share_memory(const Tensor& first, const Tensor& second) {
  return is_dense(first) && is_dense(second) && first.is_alias_of(second);
}

class Promises {
 public:
  // Before the call.
  Promises(const BindsanCall& call, const c10::OperatorHandle& operation, const Stack& arguments)
      : call_(call), operation_(operation) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const c10::AliasInfo* alias = operation.schema().arguments()[i].alias_info();
      for_each_tensor(arguments[i], [&](const Tensor& tensor) {
        given_.push_back({.tensor = tensor,
                          .argument = i,
                          .is_annotated = alias != nullptr,
                          .is_mutable = alias != nullptr && alias->isWrite()});
      });
    }
    for (Given& given : given_) {
      if (call.checks_writes && !given.is_mutable) given.digest = digest_of(given.tensor);
    }
    if (call.checks_strides) prepare_twin(arguments);
  }

  // After it has succeeded.
  void check(const Stack& results, BindsanOutcome& outcome) const {
    const auto breach = [&](BindsanBreach kind, size_t argument) {
      outcome.breach = kind;
      outcome.argument = argument;
    };
    for (const Given& given : given_) {
      if (is_shared_with_annotated(given)) continue;
      if (given.digest && given.digest != digest_of(given.tensor))
        return breach(BindsanBreach::Write, given.argument);
      if (call_.checks_aliases && !given.is_annotated && is_aliased(given.tensor, results))
        return breach(BindsanBreach::Alias, given.argument);
    }
    if (!twin_.empty() && differs_from_twin(results)) breach(BindsanBreach::Strides, strided_);
  }

 private:
  struct Given {
    Tensor tensor;
    size_t argument;
    bool is_annotated;
    bool is_mutable;
    std::optional<size_t> digest;
  };

  static constexpr size_t kMostBytes = size_t{1} << 16;

  static std::optional<size_t> digest_of(const Tensor& tensor) {
    if (!is_dense(tensor) || tensor.storage().nbytes() > kMostBytes) return std::nullopt;
    const Tensor copy = tensor.is_cpu() ? Tensor() : tensor.detach().cpu();
    const c10::Storage& storage = (copy.defined() ? copy : tensor).storage();
    size_t digest =
        std::hash<std::string_view>()({static_cast<const char*>(storage.data()), storage.nbytes()});
    for (const int64_t extent : tensor.sizes()) digest = c10::hash_combine(digest, extent);
    return digest;
  }

  // The program itself has then made the alias, and what the schema allows one it allows both.
  bool is_shared_with_annotated(const Given& given) const {
    return std::ranges::any_of(given_, [&](const Given& other) {
      return &other != &given && other.is_annotated &&
             (other.tensor.is_same(given.tensor) || share_memory(other.tensor, given.tensor));
    });
  }

  static bool is_aliased(const Tensor& tensor, const Stack& results) {
    bool found = false;
    for (const c10::IValue& result : results)
      for_each_tensor(result, [&](const Tensor& made) { found |= share_memory(made, tensor); });
    return found;
  }

  // With any other, the order of operations may decide a result, as it does of a NaN or a half.
  static bool is_ordinary(const Tensor& tensor) {
    constexpr double kLargest = 100;
    if (!is_dense(tensor) || tensor.is_quantized() || tensor.requires_grad() ||
        tensor.nbytes() > kMostBytes || tensor.storage().nbytes() > kMostBytes)
      return false;
    if (!tensor.is_floating_point() && !tensor.is_complex()) return true;
    return tensor.element_size() >= (tensor.is_complex() ? 8 : 4) &&
           tensor.abs().lt(kLargest).all().item<bool>();
  }

  // With `is_padded`, other numbers follow each tensor in its storage.
  static c10::IValue contiguous_copy(const c10::IValue& value, bool is_padded = false) {
    constexpr int64_t kPadding = 64;
    if (value.isTensor()) {
      const Tensor& tensor = value.toTensor();
      if (!is_padded) return tensor.clone(at::MemoryFormat::Contiguous);
      const Tensor storage = tensor.new_full({tensor.numel() + kPadding}, 97);
      return storage.slice(0, 0, tensor.numel()).view(tensor.sizes()).copy_(tensor);
    }
    if (!value.isList()) return value;
    c10::impl::GenericList copy(value.toList().elementType());
    for (const c10::IValue& item : value.toListRef())
      copy.push_back(contiguous_copy(item, is_padded));
    return copy;
  }

  static auto random_state() {
    const at::mt19937_data_pod state =
        at::detail::getDefaultCPUGenerator().get<at::CPUGeneratorImpl>()->engine().data();
    return std::pair(state.next_, state.state_[0]);
  }

  void prepare_twin(const Stack& arguments) {
    const auto* const strided = std::ranges::find_if(given_, [](const Given& given) {
      return is_dense(given.tensor) &&
             (!given.tensor.is_contiguous() || given.tensor.storage_offset() != 0);
    });
    const auto is_comparable = [&](const Given& given) {
      return (given.is_mutable ? is_dense(given.tensor) &&
                                     at::has_internal_overlap(given.tensor) != at::MemOverlap::Yes
                               : !given.is_annotated) &&
             !is_shared_with_annotated(given) && is_ordinary(given.tensor);
    };
    if (strided == given_.end() || operation_.hasTag(at::Tag::nondeterministic_seeded) ||
        !std::ranges::all_of(given_, is_comparable))
      return;
    strided_ = strided->argument;
    random_state_ = random_state();
    for (const c10::IValue& argument : arguments) twin_.push_back(contiguous_copy(argument));
  }

  // The tolerances are those of the program in Python too.
  static bool are_close(const Tensor& first, const Tensor& second) {
    constexpr double kTolerance = 1e-2;
    if (first.sizes() != second.sizes() || first.dtype() != second.dtype()) return false;
    if (!is_dense(first) || !is_dense(second) || first.is_quantized() ||
        first.nbytes() > kMostBytes)
      return true;
    if (!first.is_floating_point() && !first.is_complex()) return first.equal(second);
    return first.isclose(second, kTolerance, kTolerance)
        .logical_or(first.isfinite().logical_and(second.isfinite()).logical_not())
        .all()
        .item<bool>();
  }

  static bool are_close(const std::vector<Tensor>& first, const std::vector<Tensor>& second) {
    return std::ranges::equal(first, second,
                              [](const Tensor& a, const Tensor& b) { return are_close(a, b); });
  }

  static std::vector<Tensor> tensors_in(const Stack& results) {
    std::vector<Tensor> tensors;
    for (const c10::IValue& result : results) {
      for_each_tensor(result, [&](const Tensor& tensor) { tensors.push_back(tensor); });
      if (result.isScalar())
        tensors.push_back(at::empty({}, at::kComplexDouble).fill_(result.toScalar()));
    }
    return tensors;
  }

  // Its results, and then its mutable arguments.
  std::vector<Tensor> run_twin(bool is_padded) const {
    Stack stack;
    Stack written;
    for (size_t i = 0; i < twin_.size(); ++i) {
      stack.push_back(contiguous_copy(twin_[i], is_padded));
      const c10::AliasInfo* alias = operation_.schema().arguments()[i].alias_info();
      if (alias != nullptr && alias->isWrite()) written.push_back(stack.back());
    }
    operation_.callBoxed(stack);
    stack.insert(stack.end(), written.begin(), written.end());
    return tensors_in(stack);
  }

  bool differs_from_twin(const Stack& results) const {
    if (random_state() != random_state_) return false;
    std::vector<Tensor> own = tensors_in(results);
    for (const Given& given : given_) {
      if (given.is_mutable) own.push_back(given.tensor);
    }
    try {
      const std::vector<Tensor> expected = run_twin(/*is_padded=*/false);
      // Strides are not the cause if it has a state of its own, or reads past the end of a tensor.
      return !are_close(own, expected) && are_close(expected, run_twin(/*is_padded=*/true));
    } catch (const std::exception&) {
      return false;  // To refuse an input is not to give a wrong result.
    }
  }

  const BindsanCall& call_;
  const c10::OperatorHandle& operation_;
  c10::SmallVector<Given, 8> given_;
  Stack twin_;  // Contiguous copies of the arguments, if one of them is strided.
  size_t strided_ = 0;
  std::pair<uint32_t, uint32_t> random_state_;
};

}  // namespace bindsan::operators
