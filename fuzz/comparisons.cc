#include "fuzz/comparisons.h"

#include <algorithm>
#include <cstdint>

namespace bindsan {
namespace {

// A loop fills only a few slots, and so does not crowd out the rest.
std::array<Comparison, 1024> table;
// Only the thread that runs programs is traced.
thread_local bool is_tracing = false;

// It must call nothing that the sanitizer intercepts.
template <size_t kSide>
void set_side(Comparison& slot, const void* bytes, size_t size, bool ends_at_zero) {
  const auto* from = static_cast<const volatile char*>(bytes);
  uint8_t count = 0;
  for (; count < std::min(size, Comparison::kLongest) && (!ends_at_zero || from[count] != 0);
       ++count)
    slot.bytes[kSide][count] = from[count];
  slot.sizes[kSide] = count;
}

void note(uint64_t place, const void* first, const void* second, size_t size, bool is_text,
          bool is_of_integers = false) {
  Comparison seen{.is_of_integers = is_of_integers};
  set_side<0>(seen, first, size, is_text);
  set_side<1>(seen, second, size, is_text);
  const uint64_t variant = hash_pair(hash_text(seen.side(0)), hash_text(seen.side(1)));
  table[hash_pair(place, variant % (is_of_integers ? 4 : 64)) % table.size()] = seen;
}

template <typename Integer>
[[gnu::always_inline]] inline void note_integers(Integer first, Integer second) {
  if (!is_tracing || first == second) [[likely]]
    return;
  const std::array<Integer, 2> both = {first, second};
  note(reinterpret_cast<uint64_t>(__builtin_return_address(0)), both.data(), &both[1],
       sizeof(Integer), /*is_text=*/false, /*is_of_integers=*/true);
}

void note_memory(void* place, const void* first, const void* second, size_t size, int result,
                 bool is_text) {
  if (is_tracing && result != 0)
    note(reinterpret_cast<uint64_t>(place), first, second, size, is_text);
}

}  // namespace

void start_tracing_comparisons() {
  table = {};
  is_tracing = true;
}

void stop_tracing_comparisons(std::vector<Comparison>& seen) {
  is_tracing = false;
  seen.clear();
  std::ranges::copy_if(table, std::back_inserter(seen), [](const Comparison& slot) {
    return slot.sizes[0] > 0 || slot.sizes[1] > 0;
  });
}

}  // namespace bindsan

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the sanitizer's hooks.
extern "C" {

using bindsan::note_integers;
using bindsan::note_memory;

void __sanitizer_cov_trace_cmp1(uint8_t a, uint8_t b) { note_integers(a, b); }
void __sanitizer_cov_trace_cmp2(uint16_t a, uint16_t b) { note_integers(a, b); }
void __sanitizer_cov_trace_cmp4(uint32_t a, uint32_t b) { note_integers(a, b); }
void __sanitizer_cov_trace_cmp8(uint64_t a, uint64_t b) { note_integers(a, b); }
void __sanitizer_cov_trace_const_cmp1(uint8_t a, uint8_t b) { note_integers(a, b); }
void __sanitizer_cov_trace_const_cmp2(uint16_t a, uint16_t b) { note_integers(a, b); }
void __sanitizer_cov_trace_const_cmp4(uint32_t a, uint32_t b) { note_integers(a, b); }
void __sanitizer_cov_trace_const_cmp8(uint64_t a, uint64_t b) { note_integers(a, b); }

// `cases` holds their number, their width in bits, and then each of them.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t* cases) {
  constexpr uint64_t kMostCases = 32;
  for (uint64_t i = 0; bindsan::is_tracing && i < std::min(cases[0], kMostCases); ++i) {
    bindsan::note(reinterpret_cast<uint64_t>(&cases[2 + i]), &value, &cases[2 + i],
                  std::min<size_t>(cases[1] / 8, sizeof value), /*is_text=*/false,
                  /*is_of_integers=*/true);
  }
}

void __sanitizer_weak_hook_memcmp(void* place, const void* a, const void* b, size_t size,
                                  int result) {
  note_memory(place, a, b, size, result, /*is_text=*/false);
}

void __sanitizer_weak_hook_strncmp(void* place, const char* a, const char* b, size_t size,
                                   int result) {
  note_memory(place, a, b, size, result, /*is_text=*/true);
}

void __sanitizer_weak_hook_strcmp(void* place, const char* a, const char* b, int result) {
  note_memory(place, a, b, SIZE_MAX, result, /*is_text=*/true);
}

void __sanitizer_weak_hook_strcasecmp(void* place, const char* a, const char* b, int result) {
  note_memory(place, a, b, SIZE_MAX, result, /*is_text=*/true);
}

void __sanitizer_weak_hook_strstr(void* place, const char* text, const char* part,
                                  const char* result) {
  note_memory(place, text, part, SIZE_MAX, result == nullptr ? 1 : 0, /*is_text=*/true);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
