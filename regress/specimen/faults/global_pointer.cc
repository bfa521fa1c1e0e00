// Each thread has its own text, but the pointer to the latest one is global.
#include "regress/specimen/boundary.h"

namespace {
specimen::ErrorText* latest = nullptr;
}  // namespace

specimen::ErrorText& specimen::error_text() {
  thread_local ErrorText text{};
  latest = &text;
  return text;
}

const char* sp_last_error() {
  return latest == nullptr || latest->front() == '\0' ? nullptr : latest->data();
}
