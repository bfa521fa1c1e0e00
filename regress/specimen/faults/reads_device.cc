// The tensor is converted, but not brought to the host.
#include <algorithm>

#include "regress/specimen/tensor.h"

using namespace specimen;

extern "C" void reads_device_in_sp_tensor_copy_to(sp_tensor tensor, float* out, size_t capacity) {
  barrier([&] {
    const at::Tensor floats = defined(tensor).to(at::kFloat).contiguous();
    require(std::cmp_less_equal(floats.numel(), capacity), "the buffer is too small");
    std::copy_n(floats.const_data_ptr<float>(), floats.numel(), array_of(out, capacity).begin());
  });
}
