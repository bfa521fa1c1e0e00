// A shared library as the loader would lay it out at address 0.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// Thread-local variables have only offsets. They are given addresses from here on.
constexpr uint64_t kThreadLocals = uint64_t{1} << 62;

struct Section {
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
  std::string_view bytes;  // Empty if they are all zero.
  bool is_code = false;
  bool is_mutable = false;
};

struct Symbol {
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t declared_size = 0;  // Without AddressSanitizer's red zone.
  bool is_code = false;
  bool is_local = false;
};

// What the loader writes into a word.
struct Pointer {
  std::string import;    // Empty if it points into this library.
  uint64_t address = 0;  // Of the symbol, if the loader is given one.
  int64_t offset = 0;
  bool is_own_module = false;  // It asks __tls_get_addr for this library's variables.
};

struct Image {
  std::shared_ptr<const void> file;  // Holds what the views point to.
  bool is_stripped = true;
  std::vector<Section> sections;  // By address.
  std::vector<Symbol> symbols;    // By address, and one for each.
  std::map<uint64_t, Pointer> pointers;
  std::map<std::string, uint64_t> exports;
  std::vector<uint64_t> initialisers;  // What runs when it is loaded or unloaded.

  // The one that holds the address, or null.
  const Section* section_at(uint64_t address) const;
  const Symbol* symbol_at(uint64_t address) const;
  const Pointer* pointer_at(uint64_t address) const;

  // Whether it lies among the counters of coverage or the descriptors of globals.
  bool is_sanitizer_data(uint64_t address) const;

  // Fewer than `size` where the section's bytes end.
  std::string_view bytes_at(uint64_t address, uint64_t size = UINT64_MAX) const;
  // The C string there. Empty if what is there does not look like one.
  std::string_view text_at(uint64_t address) const;
};

}  // namespace bindsan
