#include "regress/hosts/parcel.h"

#include <initializer_list>

struct Depot {
  int64_t digit = 9;
};

namespace {

int64_t digits(std::initializer_list<int64_t> all) {
  uint64_t number = 0;
  for (const int64_t digit : all) number = (10 * number) + digit;
  return static_cast<int64_t>(number);
}

}  // namespace

Depot* pc_depot_new() { return new Depot; }
void pc_depot_free(Depot* depot) { delete depot; }

int64_t pc_small(Small value, Depot* depot) {
  return digits({value.a, value.b, value.c, depot->digit});
}
int64_t pc_mixed(Mixed value, Depot* depot) {
  return digits({value.a, value.b == 2 ? 2 : 0, depot->digit});
}
int64_t pc_large(int /*a*/, int /*b*/, int /*c*/, int /*d*/, int /*e*/, int /*f*/, int8_t before,
                 AlignedName value, int8_t after) {
  return digits({before, value.a, value.b.c, after});
}
int64_t pc_initialised(Initialised value) { return value.a; }
int64_t pc_packed_pointer(const Packed* value) { return digits({value->a, value->b}); }

int64_t pc_packed(Packed value, Depot* depot) { return digits({value.a, value.b, depot->digit}); }
int64_t pc_packed_tail(PackedTail value, Depot* depot) {
  return digits({value.a, value.b, depot->digit});
}
int64_t pc_holds_packed(HoldsPacked value, Depot* depot) { return pc_packed(value.a, depot); }
int64_t pc_aligned(int /*a*/, int /*b*/, int /*c*/, int /*d*/, int /*e*/, int /*f*/, int8_t before,
                   Aligned value, int8_t after) {
  return digits({before, value.a, value.d, after});
}
int64_t pc_cache_line(CacheLine value, Depot* depot) { return digits({value.a, depot->digit}); }
int64_t pc_aligned_field(AlignedField value, Depot* depot) {
  return digits({value.a, value.b, value.c, depot->digit});
}
int64_t pc_derived(Derived value, Depot* depot) { return digits({value.a, value.d, depot->digit}); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): that is what is tested.
int64_t pc_guarded(Guarded<int64_t> value, Depot* depot) { return digits({value.a, depot->digit}); }
int64_t pc_weight(Weight value, Depot* depot) {
  return digits({value.a == 1 ? 1 : 0, depot->digit});
}
[[gnu::target("avx")]] int64_t pc_wide(HoldsWide value, Depot* depot) {
  return digits({value.a[0], value.a[3], depot->digit});
}
Packed pc_packed_result(Depot* depot) { return {.a = 1, .b = depot->digit}; }
int64_t pc_packed_callback(int64_t (*visit)(Packed value, Depot* depot), Depot* depot) {
  return visit({.a = 1, .b = 2}, depot);
}
