#include "harness/exec/fresh_memory.h"

#include <execinfo.h>

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

#include "harness/exec/interception.h"
#include "harness/exec/sanitizer.h"

namespace bindsan {
namespace {

// The usual bytes are those of any other run: AddressSanitizer's for the heap, and zero for
// tensors.
constexpr int kUsualByte = 0xbe;
// An ordinary number in each floating-point format, so that it is not lost in a sum.
constexpr int kOtherTensorByte = 0x41;
// The sanitizer maps larger blocks anew, and calloc relies on their being zero.
constexpr size_t kLargestFilled = size_t{120} << 10;

std::atomic<FreshMemory*> active = nullptr;

}  // namespace

FreshMemory::FreshMemory(const Fill& fill, Filled& filled)
    : fill_(fill), filled_(filled = {}), had_fake_stack_(sanitizer::use_fake_stack(false)) {
  static std::once_flag is_watching;
  std::call_once(
      is_watching, sanitizer::watch_heap,
      [](const volatile void* block, size_t size) {
        if (size <= kLargestFilled)
          FreshMemory::fill(const_cast<void*>(block), size, Memory::Other);
      },
      [](const volatile void* /*block*/) {});
  active = this;
}

FreshMemory::~FreshMemory() {
  active = nullptr;
  sanitizer::use_fake_stack(had_fake_stack_);
}

std::optional<uint8_t> FreshMemory::prepare_for(const Function& function) {
  FreshMemory* self = active.load(std::memory_order_relaxed);
  if (self == nullptr) return std::nullopt;
  self->is_excused_ = function.leaves_memory_unset;
  return self->fill_.alters_stack && !self->is_excused_ ? 0 : kUsualByte;
}

void FreshMemory::fill(void* block, size_t size, Memory kind) {
  FreshMemory* self = active.load(std::memory_order_relaxed);
  const Interception* call = self != nullptr ? Interception::current() : nullptr;
  if (call == nullptr || call->call() == kNone || kind == Memory::Device) return;
  Filled& filled = self->filled_;
  const bool is_altered =
      !self->is_excused_ && ++filled.allocations <= self->fill_.altered_allocations;
  if (kind == Memory::Tensor) {
    if (is_altered) std::memset(block, kOtherTensorByte, size);
  } else {
    std::memset(block, is_altered ? 0 : kUsualByte, size);
  }
  if (self->is_excused_ || filled.allocations != self->fill_.traced_allocation) return;
  filled.traced_call = call->call();
  const Interception as_host({});
  std::array<void*, 128> frames{};
  filled.traced_stack =
      make_stack("allocated", std::span(frames).first(backtrace(frames.data(), frames.size())));
}

}  // namespace bindsan
