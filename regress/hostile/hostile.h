// Functions that do what a harness has to survive, or to see without a sanitizer's help. The
// library is built with no instrumentation, like a prebuilt runtime.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct hs_thing;

// It is not cleared by a later call.
const char* hs_last_error();
void hs_fail();

hs_thing* hs_thing_new();
void hs_thing_free(hs_thing* thing);  // Does nothing.
void hs_thing_release(hs_thing* thing);
hs_thing* hs_thing_sibling(hs_thing* thing);
hs_thing* hs_thing_child(hs_thing* thing);

// Not thread-safe, although the host may release on another thread.
int64_t hs_things_released();

void hs_remember(const int64_t* values, size_t count);
int64_t hs_recall();
int64_t hs_sum_one_more(const int64_t* values, size_t count);
void hs_spin(bool forever);
void hs_leave(bool now);
void hs_throw_int(bool now);
void hs_shout();
void hs_cache_once();
void hs_cache_latest();
bool hs_can_allocate(size_t bytes);
// Free the result with free().
char* hs_working_folder();

}  // extern "C"
