// All that a campaign has to remember. It lies in memory that the supervisor and every worker
// share, so a crash loses nothing, a new process has nothing to load, and what one job finds is at
// once known to the others. Nothing takes a lock, since any process may die at any time.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "harness/api/given_files.h"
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

// Two of them, with files in them, still make a program when they are crossed.
constexpr size_t kLargestKeptProgram = size_t{400} << 10;

// Of the search over what is in files and strings.
struct ContentState {
  // Each has a share of its own, so that the many do not crowd out the user's few.
  enum Family : uint8_t { Given, Generated, Strings, kFamilies };

  struct Parents {
    std::atomic<uint32_t> count;
    std::array<std::atomic<uint32_t>, 4096> entries;  // In SearchState::leads.
    std::array<std::atomic<uint32_t>, 4096> takers;   // The function that each gives its file to.
  };

  // A function that takes any mutant may never read it, as when it saves to that path.
  struct Taker {
    void note(bool is_refused) { ++(is_refused ? refused : accepted); }
    bool is_indifferent() const { return accepted > 8 + (100 * refused); }

    std::atomic<uint64_t> accepted;
    std::atomic<uint64_t> refused;
  };

  Taker& taker(size_t function) { return takers[function % takers.size()]; }

  std::atomic<size_t> probes;  // How many pairs of a file and a parameter have been tried.
  std::array<std::atomic<bool>, kMostFiles> has_loaded;
  std::array<Parents, kFamilies> parents;
  std::array<Taker, kMostFunctions> takers;
  std::atomic<uint64_t> all_microseconds;
  std::atomic<uint64_t> given_microseconds;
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
  std::atomic<bool> rests_from_leaks;  // Confirming them has taken its share of the time.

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
  ContentState content;
  // For each of the library's counters, whether it has ever counted.
  std::atomic<size_t> edge_count;
  std::array<std::atomic<bool>, size_t{1} << 24> edges_taken;
  std::array<std::atomic<uint8_t>, size_t{1} << 20> feature_bits;
  std::array<std::atomic<uint32_t>, size_t{1} << 22> sightings;
};

}  // namespace bindsan
