// The error is not thread-local.
#include "regress/specimen/boundary.h"

specimen::ErrorText& specimen::error_text() {
  static ErrorText text{};
  return text;
}

const char* sp_last_error() {
  return specimen::error_text().front() == '\0' ? nullptr : specimen::error_text().data();
}
