#include "harness/exec/interception.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "harness/exec/sanitizer.h"

namespace bindsan {
namespace {

thread_local Interception* innermost = nullptr;

}  // namespace

Interception::Interception(Options options)
    : options_(options), outer_(std::exchange(innermost, this)) {}

Interception::~Interception() { innermost = outer_; }

Interception* Interception::current() { return innermost; }

bool Interception::fails_next_allocation() {
  if (++allocations_ != options_.failing_allocation) return false;
  out_of_memory_ = true;
  return true;
}

void Interception::note_throw(void* exception, const std::type_info& type) {
  const Interception as_host({});
  thrown_type_ = &type;
  message_size_ = handler_count_ = 0;
  if (typeid(std::exception).__do_catch(&type, &exception, 1)) {
    const std::string_view message = static_cast<std::exception*>(exception)->what();
    message_size_ = message.copy(message_.data(), message_.size());
  }
  if (options_.records_throw_stack) {
    frame_count_ = backtrace(frames_.data(), static_cast<int>(frames_.size()));
  }
}

void Interception::note_handler(const std::type_info& type, bool catches) {
  if (&type == &typeid(Boundary)) {
    frame_count_ = backtrace(frames_.data(), static_cast<int>(frames_.size()));
  } else if (catches) {
    handler_count_ = 0;  // It may be thrown on.
  } else if (handler_count_ < handlers_.size() &&
             std::ranges::count(passed_handlers(), &type) == 0) {
    handlers_[handler_count_++] = &type;
  }
}

Stack Interception::throw_stack() const {
  return make_stack("thrown", std::span(frames_).first(frame_count_));
}

Stack make_stack(const char* title, std::span<void* const> return_addresses) {
  Stack stack{.title = title};
  for (void* address : return_addresses) {
    struct Search {
      uintptr_t address;
      Stack& stack;
    } search{.address = reinterpret_cast<uintptr_t>(address) - 1, .stack = stack};
    // dladdr would also search the symbols, which takes milliseconds in libtorch.
    dl_iterate_phdr(
        [](dl_phdr_info* module, size_t /*size*/, void* data) {
          const Search& search = *static_cast<Search*>(data);
          const uintptr_t offset = search.address - module->dlpi_addr;
          for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
            if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) {
              search.stack.frames.push_back({.module = module->dlpi_name, .offset = offset});
              return 1;
            }
          }
          return 0;
        },
        &search);
  }
  return stack;
}

}  // namespace bindsan

// Named by label, since the compiler has its own declaration of __cxa_throw.
using Destructor = void (*)(void*);
// NOLINTNEXTLINE(misc-use-internal-linkage)
[[noreturn]] void observed_throw(void* exception, std::type_info* type,
                                 Destructor destructor) asm("__cxa_throw");

void observed_throw(void* exception, std::type_info* type, Destructor destructor) {
  if (bindsan::innermost != nullptr) bindsan::innermost->note_throw(exception, *type);
  bindsan::sanitizer::throw_exception(exception, type, destructor);
}

// __cxxabiv1::__class_type_info::__do_catch, which the unwinder asks of each handler for a class.
#define BINDSAN_DO_CATCH "_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj"
// NOLINTNEXTLINE(misc-use-internal-linkage)
bool observed_catch(const std::type_info* handler, const std::type_info* thrown, void** object,
                    unsigned outer) asm(BINDSAN_DO_CATCH);

bool observed_catch(const std::type_info* handler, const std::type_info* thrown, void** object,
                    unsigned outer) {
  static auto* const real_catch =
      reinterpret_cast<decltype(&observed_catch)>(dlsym(RTLD_NEXT, BINDSAN_DO_CATCH));
  const bool catches = real_catch(handler, thrown, object, outer);
  if (bindsan::innermost != nullptr) bindsan::innermost->note_handler(*handler, catches);
  return catches;
}
