// For tests: builds a binding, and checks hosts against it.
#pragma once

#include <gmock/gmock.h>

#include "harness/check/check.h"

namespace bindsan {

// Each finding's kind and function.
std::vector<std::string> labels(const CheckResult& result);
std::vector<std::string> summaries(const CheckResult& result);

class HostTest : public testing::Test {
 protected:
  fs::path write(const std::string& name, std::string_view text) const;
  fs::path compile(const std::string& name, std::string_view source,
                   std::vector<std::string> options = {}) const;

  // Makes the binding that has these C declarations, and exports all their functions.
  void declare(std::string_view declarations, std::string_view profile = "");
  // Writes the file, and checks all that is in its topmost folder, or else the file alone.
  CheckResult check_host(const std::string& name, std::string_view source) const;

  // A byte order mark and CRLF change nothing about what that source gives.
  void expect_same_from_windows(const std::string& name, std::string_view source) const;

  TemporaryFolder temporary_;
  fs::path folder_ = temporary_.path() / "with space";
  Target binding_;
};

}  // namespace bindsan
