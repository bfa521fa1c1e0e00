#include "bench/fuzzing/handwritten.h"
#include "regress/specimen/specimen.h"

namespace bindsan::bench {

void run_input(FuzzedDataProvider& bytes) {
  constexpr std::array kUnary = {sp_tensor_alias, sp_tensor_clone, sp_tensor_contiguous};
  constexpr std::array kBinary = {sp_tensor_add, sp_tensor_matmul};
  Pool<sp_tensor> pool(bytes, [] { return sp_last_error() != nullptr; }, sp_tensor_release);
  while (pool.wants_call()) {
    const int choice = pool.is_empty() ? 0 : bytes.ConsumeIntegralInRange(0, 11);
    const std::vector<int64_t> sizes = choice < 3 ? shape(bytes) : std::vector<int64_t>();
    switch (choice) {
      case 0:
        pool.add(sp_tensor_full(sizes.data(), sizes.size(), 1,
                                static_cast<sp_dtype>(bytes.ConsumeIntegralInRange(0, 3))));
        break;
      case 1:
        pool.add(sp_tensor_reshape(pool.pick(), sizes.data(), sizes.size()));
        break;
      case 2:
        pool.add(sp_tensor_sum(pool.pick(), sizes.data(), sizes.size()));
        break;
      case 3:
        pool.add(sp_tensor_transpose(pool.pick(), axis(bytes), axis(bytes)));
        break;
      case 4:
        pool.add(sp_tensor_cat(std::array{pool.pick(), pool.pick()}.data(), 2, axis(bytes)));
        break;
      case 5:
        pool.add(sp_tensor_conv2d(pool.pick(), pool.pick(), nullptr));
        break;
      case 6:
        sp_tensor_numel(pool.pick());
        pool.note_call();
        break;
      case 7:
      case 8:
        pool.add(kBinary.at(choice - 7)(pool.pick(), pool.pick()));
        break;
      default:
        pool.add(kUnary.at(choice - 9)(pool.pick()));
    }
  }
}

}  // namespace bindsan::bench
