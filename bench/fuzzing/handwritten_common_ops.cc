#include <cstdlib>

#include "bench/fuzzing/common_ops.h"
#include "bench/fuzzing/handwritten.h"

namespace bindsan::bench {
namespace {

bool has_failed() {
  char* error = THSTorch_get_and_reset_last_err();
  std::free(error);
  return error != nullptr;
}

int8_t dtype(FuzzedDataProvider& bytes) { return bytes.PickValueInArray<int8_t>({6, 7, 4, 11}); }

void add_with_scalar(Pool<Tensor>& pool, double value) {
  Scalar alpha = THSTorch_float64_to_scalar(value);
  pool.note_call();
  pool.add(THSTensor_add(pool.pick(), pool.pick(), alpha));
  THSTorch_dispose_scalar(alpha);
  pool.note_call();
}

}  // namespace

void run_input(FuzzedDataProvider& bytes) {
  constexpr std::array kUnary = {THSTensor_relu, THSTensor_sigmoid, THSTensor_exp, THSTensor_clone,
                                 THSTensor_contiguous};
  Pool<Tensor> pool(bytes, has_failed, THSTensor_dispose);
  while (pool.wants_call()) {
    switch (const int choice = pool.is_empty() ? 0 : bytes.ConsumeIntegralInRange(0, 14)) {
      case 0: {
        const std::vector<int64_t> sizes = shape(bytes);
        pool.add(THSTensor_ones(sizes.data(), std::ssize(sizes), dtype(bytes), 0, -1, false));
        break;
      }
      case 1:
        add_with_scalar(pool, bytes.ConsumeIntegralInRange(0, 3));
        break;
      case 2:
        pool.add(THSTensor_mul(pool.pick(), pool.pick()));
        break;
      case 3:
        pool.add(THSTensor_mm(pool.pick(), pool.pick()));
        break;
      case 4:
        pool.add(THSTensor_sum(pool.pick(), bytes.ConsumeBool(), dtype(bytes)));
        break;
      case 5: {
        const std::vector<int64_t> sizes = shape(bytes);
        pool.add(THSTensor_reshape(pool.pick(), sizes.data(), std::ssize(sizes)));
        break;
      }
      case 6:
        pool.add(THSTensor_transpose(pool.pick(), axis(bytes), axis(bytes)));
        break;
      case 7:
        pool.add(THSTensor_cat(std::array{pool.pick(), pool.pick()}.data(), 2, axis(bytes)));
        break;
      case 8:
        pool.add(THSTensor_unsqueeze(pool.pick(), axis(bytes)));
        break;
      case 9:
        pool.add(THSTensor_narrow(pool.pick(), axis(bytes), axis(bytes),
                                  bytes.ConsumeIntegralInRange(0, 4)));
        break;
      default:
        pool.add(kUnary.at(choice - 10)(pool.pick()));
    }
  }
}

}  // namespace bindsan::bench
