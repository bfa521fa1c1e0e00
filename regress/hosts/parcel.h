// A correct binding that passes structs by value, in each way that the calling convention has. Each
// function gives the digits that it was passed, in order.
#pragma once

#include <cstdint>

struct Depot;

struct Small {
  int32_t a, b, c;
};
struct Mixed {
  int64_t a;
  double b;
};
struct Large {
  int64_t a;
  Small b;
};
// The attribute is the name's alone, and so has no effect on a call.
using AlignedName [[gnu::aligned(16)]] = Large;
struct Initialised {
  int32_t a = 0;
};

struct [[gnu::packed]] Packed {
  int8_t a;
  int64_t b;
};
#pragma pack(push, 1)
struct PackedTail {
  int64_t a;
  int8_t b;
};
#pragma pack(pop)
struct HoldsPacked {
  Packed a;
};
struct alignas(16) Aligned {
  int64_t a, b, c, d;
};
struct alignas(64) CacheLine {
  int64_t a;
};
struct AlignedField {
  int8_t a;
  alignas(4) int8_t b;
  int32_t c;
};
struct Derived : Small {
  int32_t d;
};
template <typename T>
struct Guarded {
  ~Guarded() { a = 0; }
  T a;
};
// The profile calls it a handle, though it travels in a vector register.
struct Weight {
  double a;
};
using Wide [[gnu::vector_size(32)]] = int64_t;
struct HoldsWide {
  Wide a;
};

extern "C" {

Depot* pc_depot_new();
void pc_depot_free(Depot* depot);

int64_t pc_small(Small value, Depot* depot);
int64_t pc_mixed(Mixed value, Depot* depot);
int64_t pc_large(int a, int b, int c, int d, int e, int f, int8_t before, AlignedName value,
                 int8_t after);
int64_t pc_initialised(Initialised value);
int64_t pc_packed_pointer(const Packed* value);

int64_t pc_packed(Packed value, Depot* depot);
int64_t pc_packed_tail(PackedTail value, Depot* depot);
int64_t pc_holds_packed(HoldsPacked value, Depot* depot);
int64_t pc_aligned(int a, int b, int c, int d, int e, int f, int8_t before, Aligned value,
                   int8_t after);
int64_t pc_cache_line(CacheLine value, Depot* depot);
int64_t pc_aligned_field(AlignedField value, Depot* depot);
int64_t pc_derived(Derived value, Depot* depot);
int64_t pc_guarded(Guarded<int64_t> value, Depot* depot);
int64_t pc_weight(Weight value, Depot* depot);
[[gnu::target("avx")]] int64_t pc_wide(HoldsWide value, Depot* depot);
Packed pc_packed_result(Depot* depot);
int64_t pc_packed_callback(int64_t (*visit)(Packed value, Depot* depot), Depot* depot);
}
