#include "bench/fuzzing/handwritten.h"

#include <c10/util/Logging.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace bindsan::bench {
namespace {

using Clock = std::chrono::steady_clock;

uint64_t calls = 0;
uint64_t successes = 0;
Clock::time_point start;

void begin() {
  if (std::getenv("HANDWRITTEN_CEILING") != nullptr)
    c10::SetStackTraceFetcher([] { return std::string(); });
  start = Clock::now();
  std::atexit([] {
    std::printf("%lu %lu %f\n", calls, successes,
                std::chrono::duration<double>(Clock::now() - start).count());
  });
}

}  // namespace

void count_call(bool succeeded) {
  ++calls;
  successes += succeeded ? 1 : 0;
}

}  // namespace bindsan::bench

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (bindsan::bench::start.time_since_epoch().count() == 0) bindsan::bench::begin();
  FuzzedDataProvider bytes(data, size);
  bindsan::bench::run_input(bytes);
  return 0;
}
