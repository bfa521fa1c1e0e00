#include "bench/forward/expectation.h"

#include <ATen/ops/from_blob.h>
#include <ATen/record_function.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "bench/forward/workload.h"
#include "harness/support/error.h"

namespace bindsan::bench {
namespace {

std::vector<float> numbers_in(const fs::path& file) {
  std::string text = read_text_file(file);
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
  std::istringstream stream(text);
  std::vector<float> numbers(std::istream_iterator<float>(stream), {});
  if (!stream.eof() || numbers.empty())
    throw InputError("{}: is not a list of finite numbers", file.string());
  return numbers;
}

// An operator ends after those that it calls, so the last to end is the binding's own.
at::Tensor last_tensor_of(const std::function<void()>& pass) {
  static at::Tensor last;
  const auto keep = [](const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    if (!call.outputs().empty() && call.outputs().front().isTensor())
      last = call.outputs().front().toTensor();
  };
  const at::CallbackHandle callback =
      at::addThreadLocalCallback(at::RecordFunctionCallback(nullptr, keep).needsOutputs(true));
  const auto remove = c10::make_scope_exit([&] { at::removeCallback(callback); });
  pass();
  return std::exchange(last, {});
}

}  // namespace

void require_expected_output(const std::function<void()>& pass, const fs::path& file) {
  std::vector<float> numbers = numbers_in(file);
  const at::Tensor actual = last_tensor_of(pass);
  if (!actual.defined()) throw InputError("the timed calls make no tensor of libtorch");
  if (actual.numel() != std::ssize(numbers)) {
    throw InputError("the output has {} numbers, and {} has {}", actual.numel(), file.string(),
                     numbers.size());
  }
  const std::string problem =
      disagreement(actual, at::from_blob(numbers.data(), actual.sizes()), actual);
  if (!problem.empty()) throw InputError("{}", problem);
}

}  // namespace bindsan::bench
