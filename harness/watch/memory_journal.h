// The part of a Journal that says which origin holds how much.
#pragma once

#include <array>
#include <cstdint>

#include "harness/report/memory_figures.h"

namespace bindsan::watch {

// Of one origin. A storage counts for the oldest of the origins whose handles hold it.
struct Account {
  Holding now;
  Holding finalized;  // Released by a finalizer while the program ran.
  Holding waiting;    // Released by a finalizer when we collected at its end.
  // What it held at a peak is saved only as it next changes, so that a peak costs nothing.
  Holding saved;
  uint64_t saved_peak;

  const Holding& at_peak(uint64_t peak) const { return saved_peak == peak ? saved : now; }
};

struct MemoryJournal {
  struct Share {
    uint32_t origin;
    int64_t bytes;
  };

  struct Sample {
    MemoryLevel level;
    std::array<Share, 64> largest;
  };

  Holding total;
  Holding peak;
  uint64_t peaks;   // How often the total has been higher than ever.
  bool is_settled;  // The collector and the finalizers have had their turn at the end.
  MemoryLevel last;
  uint32_t samples_used;
  std::array<Sample, 128> samples;
  std::array<char, 256> problem;  // Why tensors are not measured.
};

}  // namespace bindsan::watch
