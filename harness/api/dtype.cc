#include "harness/api/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace bindsan {
namespace {

using enum Dtype::Encoding;

constexpr std::array<Dtype, 16> kDtypes = {{{"float32", Float, 4, 1},
                                            {"float64", Float, 8, 1},
                                            {"float16", Float, 2, 1},
                                            {"bfloat16", BFloat, 2, 1},
                                            {"complex32", Float, 2, 2},
                                            {"complex64", Float, 4, 2},
                                            {"complex128", Float, 8, 2},
                                            {"int8", Integer, 1, 1},
                                            {"int16", Integer, 2, 1},
                                            {"int32", Integer, 4, 1},
                                            {"int64", Integer, 8, 1},
                                            {"uint8", Integer, 1, 1},
                                            {"uint16", Integer, 2, 1},
                                            {"uint32", Integer, 4, 1},
                                            {"uint64", Integer, 8, 1},
                                            {"bool", Bool, 1, 1}}};

constexpr std::array<Dtype, 11> kDtypesOfBytes = {{{"float8_e4m3fn", Integer, 1, 1},
                                                   {"float8_e4m3fnuz", Integer, 1, 1},
                                                   {"float8_e5m2", Integer, 1, 1},
                                                   {"float8_e5m2fnuz", Integer, 1, 1},
                                                   {"float8_e8m0", Integer, 1, 1},
                                                   {"float4_e2m1", Integer, 1, 1, 2},
                                                   {"int4", Integer, 1, 1, 2},
                                                   {"uint4", Integer, 1, 1, 2},
                                                   {"int2", Integer, 1, 1, 4},
                                                   {"uint2", Integer, 1, 1, 4},
                                                   {"string", Integer, 1, 1, 0}}};

uint64_t bits_of(const Dtype& dtype, double number) {
  switch (dtype.encoding) {
    case Bool:
      return number != 0 ? 1 : 0;
    case Integer: {
      const double limit = std::nextafter(std::ldexp(1, (8 * dtype.component_size) - 1), 0);
      return static_cast<int64_t>(std::isnan(number) ? 0 : std::clamp(number, -limit, limit));
    }
    case BFloat:
      return std::bit_cast<uint32_t>(static_cast<float>(number)) >> 16;
    case Float:
      break;
  }
  if (dtype.component_size == 2) return std::bit_cast<uint16_t>(static_cast<_Float16>(number));
  if (dtype.component_size == 4) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return std::bit_cast<uint64_t>(number);
}

}  // namespace

void Dtype::encode(double number, void* destination) const {
  const uint64_t real_part = bits_of(*this, number);
  std::memset(destination, 0, size());
  std::memcpy(destination, &real_part, component_size);
}

const Dtype* find_dtype(std::string_view name) {
  const auto* const found = std::ranges::find(kDtypes, name, &Dtype::name);
  return found == kDtypes.end() ? nullptr : found;
}

const Dtype* find_stated_dtype(std::string_view name) {
  const auto* const found = std::ranges::find(kDtypesOfBytes, name, &Dtype::name);
  return found == kDtypesOfBytes.end() ? find_dtype(name) : found;
}

}  // namespace bindsan
