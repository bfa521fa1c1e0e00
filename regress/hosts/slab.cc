#include "regress/hosts/slab.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/TensorImpl.h>

#include <numeric>
#include <span>

struct Slab {
  c10::intrusive_ptr<c10::TensorImpl> tensor;
};

namespace {

constexpr c10::DeviceType kDevice = c10::DeviceType::PrivateUse1;

std::atomic<int64_t> slabs = 0;
void (*the_listener)(int64_t) = nullptr;

class HoardingAllocator final : public c10::DeviceAllocator {
 public:
  c10::DataPtr allocate(size_t size) override {
    used += static_cast<int64_t>(size);
    reserved_ += static_cast<int64_t>(size);
    return c10::InefficientStdFunctionContext::makeDataPtr(
        this, [size](void*) { used -= static_cast<int64_t>(size); }, c10::Device(kDevice, 0));
  }
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex /*device*/) override {
    c10::CachingDeviceAllocator::DeviceStats stats;
    stats.allocated_bytes.front().current = used;
    stats.reserved_bytes.front().current = reserved_;
    return stats;
  }
  void copy_data(void* /*to*/, const void* /*from*/, size_t /*size*/) const override {}
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t /*pool*/) override {}
  void recordStream(const c10::DataPtr& /*data*/, c10::Stream /*stream*/) override {}
  void resetAccumulatedStats(c10::DeviceIndex /*device*/) override {}
  void resetPeakStats(c10::DeviceIndex /*device*/) override {}

 private:
  static inline int64_t used = 0;
  int64_t reserved_ = 0;
};

Slab* slab_of(c10::Storage storage) {
  ++slabs;
  return new Slab{c10::make_intrusive<c10::TensorImpl>(std::move(storage),
                                                       c10::DispatchKeySet(c10::DispatchKey::CPU),
                                                       caffe2::TypeMeta::Make<uint8_t>())};
}

Slab* slab_of(size_t size, c10::DataPtr data) {
  return slab_of({c10::Storage::use_byte_size_t(), size, std::move(data)});
}

std::span<uint8_t> bytes_of(Slab* slab) {
  const c10::Storage& storage = slab->tensor->storage();
  return {static_cast<uint8_t*>(storage.mutable_data()), storage.nbytes()};
}

}  // namespace

Slab* slab_new(int64_t bytes) {
  Slab* slab = slab_of(bytes, c10::GetCPUAllocator()->allocate(bytes));
  std::ranges::fill(bytes_of(slab), 1);
  return slab;
}

Slab* slab_unmodelled(int64_t bytes) { return slab_new(bytes); }

Slab* slab_on_device(int64_t bytes) {
  static HoardingAllocator allocator;
  c10::SetAllocator(kDevice, &allocator);
  return slab_of(bytes, allocator.allocate(bytes));
}

Slab* slab_view(Slab* slab) { return slab_of(slab->tensor->storage()); }

Slab* slab_over(uint8_t* data, size_t count, void (*deleter)(void* data)) {
  return slab_of(count, {data, data, deleter, c10::Device(c10::kCPU)});
}

Slab* slab_copy_of(uint8_t* data, size_t count, void (*deleter)(void* data)) {
  Slab* slab = slab_of(count, c10::GetCPUAllocator()->clone(data, count));
  deleter(data);
  return slab;
}

void slab_release(Slab* slab) {
  --slabs;
  // So that a later use crashes.
  slab->tensor.reset();
  delete slab;
}

void slab_resize(Slab* slab, int64_t bytes) {
  slab->tensor->storage().set_data_ptr_noswap(c10::GetCPUAllocator()->allocate(bytes));
  slab->tensor->storage().set_nbytes(bytes);
}

int64_t slab_sum(Slab* slab) {
  const std::span bytes = bytes_of(slab);
  return std::accumulate(bytes.begin(), bytes.end(), int64_t{0});
}

int64_t slab_sum_with(Slab* slab, Slab* other) { return slab_sum(slab) + slab_sum(other); }

int64_t slab_size(Slab* slab) { return std::ssize(bytes_of(slab)); }

int64_t slab_count() { return slabs; }

void slab_set_listener(void (*listener)(int64_t size)) { the_listener = listener; }

void slab_notify(Slab* slab) { the_listener(slab_size(slab)); }
