#include "regress/specimen/boundary.h"

specimen::ErrorText& specimen::error_text() {
  thread_local ErrorText text{};
  return text;
}

const char* sp_last_error() {
  const specimen::ErrorText& error = specimen::error_text();
  return error.front() == '\0' ? nullptr : error.data();
}
