#pragma once

#include <sys/mman.h>

#include <type_traits>
#include <utility>

#include "harness/support/error.h"
#include "harness/support/process.h"

namespace bindsan {

// One T that several processes see, and that outlives a crash of any of them. T starts as all
// zero bytes, holds no pointers, and takes up memory only where it is written.
template <typename T>
class Shared {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Shared() : Shared(make_memory_file(sizeof(T))) {}
  // Attaches to the T of another process, given its descriptor().
  explicit Shared(Descriptor file) : file_(std::move(file)) {
    void* address = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0);
    check_system_call(address == MAP_FAILED ? -1 : 0, "cannot map shared memory");
    object_ = static_cast<T*>(address);
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { munmap(object_, sizeof(T)); }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  int descriptor() const { return file_.number(); }

 private:
  Descriptor file_;
  T* object_ = nullptr;
};

}  // namespace bindsan
