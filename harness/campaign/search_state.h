// All that a campaign has to remember. It lies in memory that the supervisor and every worker
// share, so a crash loses nothing, a new process has nothing to load, and what one job finds is at
// once known to the others. Nothing takes a lock, since any process may die at any time.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "harness/campaign/guidance.h"
#include "harness/generator/experience.h"

namespace bindsan {

// A list of texts that only grows.
class TextLog {
 public:
  static constexpr size_t kMostTexts = size_t{1} << 20;

  // Its index, or kNone if the log is full.
  int append(std::string_view text);
  size_t size() const { return std::min(count_.load(), kMostTexts); }
  // Empty if the text is still being written, or its writer died.
  std::string_view at(size_t index) const;

 private:
  struct Entry {
    uint32_t offset;
    std::atomic<uint32_t> size;
  };

  std::atomic<size_t> count_;
  std::atomic<size_t> used_;
  std::array<Entry, kMostTexts> entries_;
  std::array<char, size_t{512} << 20> characters_;
};

// Programs that are each run once.
struct SeedQueue {
  bool is_done() const { return next >= texts.size(); }

  TextLog texts;
  std::atomic<size_t> next;
};

// The latest corpus entries that were kept for one function.
struct Shelf {
  // Does nothing for kNone.
  void add(int entry, Random& random);
  std::optional<size_t> pick(Random& random) const;

  std::atomic<uint32_t> count;
  std::array<std::atomic<uint32_t>, 32> entries;
};

struct SearchState {
  // True the first time that it is called with a feature.
  bool is_new_feature(uint64_t feature);
  // How often a fault that leaves the process alive has been seen.
  std::atomic<uint32_t>& sightings_of(uint64_t signature) {
    return sightings[signature % sightings.size()];
  }

  bool goes_on() const { return !is_over && experience.programs < most_programs; }

  // Settings.
  bool misuse;
  Guidance guidance;
  uint64_t most_programs;
  std::atomic<bool> is_over;
  std::atomic<bool> ends_process_on_refusal;

  Experience experience;
  SeedQueue sweep;
  SeedQueue saved_corpus;
  TextLog corpus;
  std::array<Shelf, kMostFunctions> shelves;
  // What a CallWalk starts from, which is not worth a file: calls that have failed in a new way,
  // and calls that work with new kinds of tensor.
  TextLog leads;
  std::array<Shelf, kMostFunctions> near_misses;
  std::array<Shelf, kMostFunctions> variants;
  std::array<std::atomic<uint8_t>, size_t{1} << 20> feature_bits;
  std::array<std::atomic<uint32_t>, size_t{1} << 22> sightings;
};

}  // namespace bindsan
