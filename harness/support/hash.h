// Hashes that are the same in every process and release, since finding ids and file names use them.
#pragma once

#include <cstdint>
#include <string_view>

namespace bindsan {

// FNV-1a.
constexpr uint64_t hash_text(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return hash;
}

constexpr uint64_t hash_pair(uint64_t first, uint64_t second) {
  uint64_t hash = (first * 0x9e3779b97f4a7c15) ^ (second + 0x632be59bd9b4e019);
  hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
  return hash ^ (hash >> 32);
}

}  // namespace bindsan
