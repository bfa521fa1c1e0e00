// A device for a libtorch that has no CUDA. It takes CUDA's name, so that a binding's own code for
// CUDA runs unchanged. Its tensors point at memory that cannot be read; only copies go to where the
// data really is, and every other operator is computed on a copy by the CPU.
#include <ATen/EmptyTensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_as_complex_native.h>
#include <ATen/ops/view_as_real_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <cstring>

#include "harness/runtime/plugin.h"

namespace {

const BindsanHooks* hooks = nullptr;
ptrdiff_t hiding_offset = 0;
const c10::Device kDevice(c10::kCUDA, 0);
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::CUDA);

char* revealed(const void* hidden) {
  return hidden == nullptr ? nullptr
                           : static_cast<char*>(const_cast<void*>(hidden)) - hiding_offset;
}

class HidingAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t size) override {
    if (size == 0) return {nullptr, kDevice};
    auto* storage = static_cast<char*>(hooks->allocate(size));
    TORCH_CHECK(storage != nullptr, "cannot allocate ", size, " bytes");
    return {storage + hiding_offset, storage, hooks->release, kDevice};
  }
  void copy_data(void* destination, const void* source, size_t size) const override {
    if (size > 0) std::memcpy(revealed(destination), revealed(source), size);
  }
};
HidingAllocator allocator;

struct Guard final : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  c10::Device getDevice() const override { return kDevice; }
  c10::Device exchangeDevice(c10::Device /*device*/) const override { return kDevice; }
};

// It still says that there is no CUDA, so that nothing asks it for generators or cuDNN.
struct Hooks final : at::CUDAHooksInterface {
  void init() const override {}
};

at::Tensor on_host(const at::Tensor& tensor) {
  if (!tensor.is_cuda()) return tensor;
  const at::Tensor view = at::for_blob(revealed(tensor.storage().data()), tensor.sizes())
                              .strides(tensor.strides())
                              .storage_offset(tensor.storage_offset())
                              .options(tensor.scalar_type())
                              .make_tensor();
  view._set_conj(tensor.is_conj());
  view._set_neg(tensor.is_neg());
  return view;
}

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &allocator, kKeys, c10::dtype_or_default(type), format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                         std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                         std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(sizes, strides, &allocator, kKeys,
                                           c10::dtype_or_default(type));
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the operator's schema says so.
const at::Tensor& resize(const at::Tensor& tensor, at::IntArrayRef sizes,
                         std::optional<at::MemoryFormat> /*format*/) {
  if (tensor.sizes() == sizes) return tensor;
  at::detail::check_size_nonnegative(sizes);
  const size_t bytes = at::detail::computeStorageNbytesContiguous(sizes, tensor.element_size(),
                                                                  tensor.storage_offset());
  if (const c10::Storage& storage = tensor.storage(); bytes > storage.nbytes()) {
    c10::DataPtr larger = allocator.allocate(bytes);
    allocator.copy_data(larger.get(), storage.data(), storage.nbytes());
    storage.set_data_ptr_noswap(std::move(larger));
    storage.set_nbytes(bytes);
  }
  tensor.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
  return tensor;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

at::Tensor& copy(at::Tensor& destination, const at::Tensor& source, bool /*non_blocking*/) {
  on_host(destination).copy_(on_host(source));
  return destination;
}

at::Tensor copy_and_resize(const at::Tensor& source, const at::Tensor& destination) {
  on_host(destination.resize_(source.sizes())).copy_(on_host(source));
  return destination;
}

void compute_on_host(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
  at::native::cpu_fallback(operation, stack, /*error_on_views=*/true);
}

// Never destroyed, which would take the operators away again.
torch::Library& operators_of(const char* name_space) {
  return *new torch::Library(torch::Library::IMPL, name_space, c10::DispatchKey::CUDA, __FILE__,
                             __LINE__);
}

}  // namespace

const char* bindsan_start_stand_in(const BindsanHooks* host_hooks, ptrdiff_t offset) {
  if (c10::impl::hasDeviceGuardImpl(c10::kCUDA)) {
    return "its libtorch has CUDA, and the stand-in needs one that has not; use --device cuda";
  }
  hooks = host_hooks;
  hiding_offset = offset;
  c10::SetAllocator(c10::kCUDA, &allocator);
  c10::impl::registerDeviceGuard(c10::kCUDA, new Guard);
  at::CUDAHooksRegistry()->Register("CUDAHooks",
                                    [](at::CUDAHooksArgs) { return std::make_unique<Hooks>(); });
  operators_of("aten")
      .impl("empty.memory_format", empty)
      .impl("empty_strided", empty_strided)
      .impl("resize_", resize)
      .impl("copy_", copy)
      .impl("_copy_from_and_resize", copy_and_resize)
      .impl("as_strided", at::native::as_strided_tensorimpl)
      .impl("view", at::native::view)
      .impl("_reshape_alias", at::native::_reshape_alias)
      .impl("unfold", at::native::unfold)
      .impl("view_as_real", at::native::view_as_real)
      .impl("view_as_complex", at::native::view_as_complex);
  operators_of("_").fallback(torch::CppFunction::makeFromBoxedFunction<compute_on_host>());
  return nullptr;
}
