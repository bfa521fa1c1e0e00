#pragma once

#include <cstdint>
#include <vector>

#include "harness/support/hash.h"

namespace bindsan {

struct Reference {
  uint64_t address = 0;
  uint8_t width = 0;             // How many bytes are used there, if that is known.
  bool is_offset_table = false;  // The code adds what it reads there to the address.
  bool is_noise = false;         // Only a sanitizer reads it.
};

// A function or some data, with the addresses taken out.
struct Outline {
  uint64_t hash = 0;
  std::vector<Reference> references;
  bool is_opaque = false;  // It is not understood, and so is like nothing else.

  void add(uint64_t value) { hash = hash_pair(hash, value); }
};

}  // namespace bindsan
