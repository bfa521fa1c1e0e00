#pragma once

#include <sys/mman.h>

#include <memory_resource>
#include <new>

namespace bindsan::watch {

// For records that are made at every call. In the host's heap they would lie between its tensors,
// and make its malloc slower. Not thread-safe.
class OwnMemory final : public std::pmr::unsynchronized_pool_resource {
 public:
  OwnMemory() : unsynchronized_pool_resource(pages()) {}

 private:
  class Pages final : public std::pmr::memory_resource {
    void* do_allocate(size_t size, size_t /*alignment*/) override {
      void* first = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (first == MAP_FAILED) throw std::bad_alloc();
      return first;
    }
    void do_deallocate(void* first, size_t size, size_t /*alignment*/) override {
      munmap(first, size);
    }
    bool do_is_equal(const memory_resource& other) const noexcept override {
      return this == &other;
    }
  };

  // Never destroyed, since finalizers may run while the process exits.
  static Pages* pages() {
    static auto* const pages = new Pages;
    return pages;
  }
};

}  // namespace bindsan::watch
