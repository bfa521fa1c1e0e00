// A correct host of parcel.h, which prints what it is given. With an argument, it needs AVX.
#include <dlfcn.h>

#include <cinttypes>
#include <cstdio>
#include <initializer_list>

#include "regress/hosts/parcel.h"

namespace {

void print(std::initializer_list<int64_t> numbers) {
  for (const int64_t number : numbers) std::printf("%" PRId64 " ", number);
}

[[gnu::target("avx")]] void pass_wide(Depot* depot) {
  const HoldsWide value = {{1, 2, 3, 4}};
  auto* looked_up = reinterpret_cast<decltype(&pc_wide)>(dlsym(RTLD_DEFAULT, "pc_wide"));
  print({pc_wide(value, depot), looked_up(value, depot)});
}

void pass_others(Depot* depot) {
  const Packed packed = {1, 2};
  print({pc_small({1, 2, 3}, depot), pc_mixed({1, 2}, depot),
         pc_large(0, 0, 0, 0, 0, 0, 1, {2, {0, 0, 3}}, 4), pc_initialised({1}),
         pc_packed_pointer(&packed)});
  print({pc_packed(packed, depot), pc_packed_tail({1, 2}, depot), pc_holds_packed({packed}, depot),
         pc_aligned(0, 0, 0, 0, 0, 0, 1, {2, 0, 0, 3}, 4), pc_cache_line({1}, depot),
         pc_aligned_field({1, 2, 3}, depot), pc_derived({{1, 0, 0}, 2}, depot),
         pc_guarded({1}, depot), pc_weight({1}, depot), pc_packed_result(depot).b,
         pc_packed_callback(pc_packed, depot)});
}

}  // namespace

int main(int argc, char** /*argv*/) {
  Depot* depot = pc_depot_new();
  (argc > 1 ? pass_wide : pass_others)(depot);
  pc_depot_free(depot);
}
