// What the hand-written libFuzzer targets share. They are the baselines of the throughput
// benchmark, and are written as a maintainer would: each input's bytes choose calls on a pool of
// tensors.
//
// With $HANDWRITTEN_CEILING, libtorch's back-traces are off. At exit they print their calls, their
// successes and their seconds.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <cstdint>
#include <vector>

namespace bindsan::bench {

// Each target defines it.
void run_input(FuzzedDataProvider& bytes);

// Each call of the binding is counted, releases included, as bindsan does.
void count_call(bool succeeded);

inline int64_t axis(FuzzedDataProvider& bytes) { return bytes.ConsumeIntegralInRange(-2, 3); }

inline std::vector<int64_t> shape(FuzzedDataProvider& bytes) {
  std::vector<int64_t> sizes(bytes.ConsumeIntegralInRange(0, 4));
  for (int64_t& size : sizes) size = bytes.ConsumeIntegralInRange(0, 4);
  return sizes;
}

// The tensors of one input. `has_failed` polls the binding's error.
template <typename Tensor>
class Pool {
 public:
  Pool(FuzzedDataProvider& bytes, bool (*has_failed)(), void (*release)(Tensor))
      : bytes_(bytes), has_failed_(has_failed), release_(release) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    for (Tensor tensor : tensors_) {
      release_(tensor);
      note_call();
    }
  }

  bool wants_call() { return bytes_.remaining_bytes() > 0 && calls_++ < kMostCalls; }
  bool is_empty() const { return tensors_.empty(); }
  Tensor pick() { return tensors_[bytes_.ConsumeIntegralInRange<size_t>(0, tensors_.size() - 1)]; }
  void note_call() { count_call(!has_failed_()); }
  void add(Tensor result) {
    note_call();
    if (result != nullptr) tensors_.push_back(result);
  }

 private:
  static constexpr int kMostCalls = 16;

  FuzzedDataProvider& bytes_;
  bool (*has_failed_)();
  void (*release_)(Tensor);
  std::vector<Tensor> tensors_;
  int calls_ = 0;
};

}  // namespace bindsan::bench
