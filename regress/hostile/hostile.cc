#include "regress/hostile/hostile.h"

#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

struct hs_thing {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<hs_thing> child;
};

namespace {

thread_local const char* error = nullptr;
const int64_t* remembered = nullptr;
int64_t things_released = 0;

}  // namespace

const char* hs_last_error() { return error; }
void hs_fail() { error = "as asked"; }

hs_thing* hs_thing_new() { return new hs_thing; }
void hs_thing_free(hs_thing* /*thing*/) {}
void hs_thing_release(hs_thing* thing) {
  delete thing;
  ++things_released;
}
int64_t hs_things_released() { return things_released; }

hs_thing* hs_thing_sibling(hs_thing* /*thing*/) { return new hs_thing; }

hs_thing* hs_thing_child(hs_thing* thing) {
  if (!thing->child) thing->child = std::make_unique<hs_thing>();
  return thing->child.get();
}

void hs_remember(const int64_t* values, size_t count) { remembered = count > 0 ? values : nullptr; }
int64_t hs_recall() { return remembered != nullptr ? *remembered : 0; }

int64_t hs_sum_one_more(const int64_t* values, size_t count) {
  return std::accumulate(values, values + count + 1, int64_t{0});
}

void hs_spin(bool forever) {
  if (!forever) return;
  for (;;) pause();
}

void hs_leave(bool now) {
  if (now) std::_Exit(7);
}

void hs_throw_int(bool now) {
  if (now) throw 1;  // NOLINT(bugprone-std-exception-baseclass)
}

void hs_shout() { throw std::runtime_error("\x1b[2Jloud\xff"); }

void hs_cache_once() {
  [[maybe_unused]] static const auto* const cache = new std::vector<int>(1000);
}

void hs_cache_latest() {
  static auto* const cache = new std::deque<std::vector<int>>;
  cache->emplace_back(10);
  if (cache->size() > 500) cache->pop_front();
}

bool hs_can_allocate(size_t bytes) {
  try {
    void* volatile memory = ::operator new(bytes);
    ::operator delete(memory);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

char* hs_working_folder() { return get_current_dir_name(); }
