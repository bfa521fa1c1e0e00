// Writes a finding's program as C++ that needs nothing of bindsan.
#pragma once

#include <string>
#include <vector>

#include "harness/api/model.h"
#include "harness/finding/observation.h"
#include "harness/program/program.h"

namespace bindsan {

struct ReproducerSetting {
  std::string library;
  std::vector<std::string> headers;  // Those that the user named.
  std::vector<std::string> files;    // The content of each of Api::files.
};

// One file with a main. Built with AddressSanitizer, it exits with a failure while the bug is
// there, and with 0 once it is fixed.
std::string write_reproducer(const Api& api, const ReproducerSetting& setting,
                             const Observation& finding, const Program& program);

// A GoogleTest case for bindsan/testing.h, which fails while the bug is there.
std::string write_test_case(const Observation& finding);

}  // namespace bindsan
