// A vector for the many small, short-lived parts of programs.
//
// In a worker, malloc is AddressSanitizer's, which takes fifty times as long as a free list and
// pushes the binding's own freed blocks out of the quarantine.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace bindsan {

// Blocks are never given back. One that is freed on another thread stays with that thread.
class FreeLists {
 public:
  static void* take(size_t size) {
    if (size > kLargest) return operator new(size);
    Block*& first = list_for(size);
    return first != nullptr ? std::exchange(first, first->next)
                            : operator new(std::bit_ceil(size | kSmallest));
  }

  static void give(void* memory, size_t size) {
    if (size > kLargest) return operator delete(memory);
    Block*& first = list_for(size);
    first = new (memory) Block{first};
  }

 private:
  struct Block {
    Block* next;
  };

  static constexpr size_t kSmallest = 31;
#ifdef BINDSAN_SELF_CHECK
  static constexpr size_t kLargest = 0;  // The sanitizers are to see every block.
#else
  static constexpr size_t kLargest = 8191;
#endif

  static Block*& list_for(size_t size) {
    thread_local std::array<Block*, 16> lists{};
    return lists[std::bit_width(size | kSmallest)];
  }
};

template <typename T>
struct ListAllocator {
  using value_type = T;

  ListAllocator() = default;
  template <typename Other>
  explicit ListAllocator(const ListAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(FreeLists::take(count * sizeof(T))); }
  void deallocate(T* elements, size_t count) { FreeLists::give(elements, count * sizeof(T)); }
  bool operator==(const ListAllocator&) const = default;
};

template <typename T>
using List = std::vector<T, ListAllocator<T>>;

}  // namespace bindsan
