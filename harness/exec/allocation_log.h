// Which of the binding's allocations are still alive, and which call made each.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "harness/finding/fault.h"

namespace bindsan {

// At most one exists at a time. Releases are noted for as long as it does.
class AllocationLog {
 public:
  struct Allocation {
    int round = 0;
    int call = 0;
    size_t size = 0;
    size_t order = 0;  // Later allocations have larger ones.
    // Only of device memory, which the sanitizer knows nothing of.
    std::vector<void*> stack;
  };

  AllocationLog();
  AllocationLog(const AllocationLog&) = delete;
  AllocationLog& operator=(const AllocationLog&) = delete;
  ~AllocationLog();

  // Notes allocations from now on as belonging to that round, or with 0, notes none.
  void set_round(int round) { round_ = round; }
  // Whether all that was noted has been freed.
  bool is_empty() const;
  // Ends the log, and returns what is still alive.
  std::unordered_map<const void*, Allocation> take();

  // For memory that does not come from malloc.
  static void note_allocation(const volatile void* memory, size_t size, Memory kind);
  static void note_release(const volatile void* memory);

 private:
  int round_ = 0;
  size_t count_ = 0;
  std::unordered_map<const void*, Allocation> alive_;
};

// Calls `acquire` on the host's account, but lets the result count, fail and leak as an allocation
// of the running call.
void* allocate_for_binding(size_t size, Memory kind, void* (*acquire)(size_t));

}  // namespace bindsan
