// A fixture for tests that run `bindsan` as people do.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/report/output_folder.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "regress/variants.h"

namespace bindsan {

using nlohmann::json;
using Arguments = std::vector<std::string>;

constexpr const char* kBindsan = BINDSAN_BIN_FOLDER "/bindsan";

// As the manual says to build a binding.
inline const Arguments kFuzzingFlags = {"-O1", "-g", "-fno-omit-frame-pointer",
                                        "-fsanitize=address,fuzzer-no-link"};

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Arguments target(const std::string& binding, const std::string& variant) {
  return {"--header", binding_header(binding), "--lib", variant_library(binding, variant)};
}

class CommandLine : public testing::Test {
 protected:
  static CommandResult bindsan(const Arguments& arguments) {
    return run_command(Arguments{kBindsan} + arguments);
  }

  CommandResult fuzz(const Arguments& arguments, const char* programs = "3000") const {
    return bindsan(Arguments{"fuzz", "--out", out, "--runs", programs, "--seed", "1"} + arguments);
  }

  // Of the last command.
  json report() const { return json::parse(read_file(latest_report(out))); }

  std::vector<std::string> findings(bool only_new = false) const {
    std::vector<std::string> names;
    const json all = report();
    for (const json& finding : all["findings"]) {
      if (!only_new || finding["accepted"] == false)
        names.push_back(finding.value("kind", "") + " " + finding.value("function", ""));
    }
    return names;
  }

  std::vector<std::string> new_findings() const { return findings(/*only_new=*/true); }

  fs::path saved(const char* name, std::string_view content) const {
    write_file(folder.path() / name, content);
    return folder.path() / name;
  }

  // The options for a binding that is built from this C++ as libmine.so.
  Arguments built_target(std::string_view header, std::string_view source,
                         const Arguments& flags = {"-fsanitize=address"}) const {
    const fs::path library = folder.path() / "libmine.so";
    const CommandResult built =
        run_command(Arguments{toolchain_folder() / "bin/clang++", "-std=c++20", "-shared", "-fPIC",
                              saved("mine.cc", source), "-o", library} +
                    flags);
    EXPECT_EQ(built.exit_code, 0) << built.errors;
    return {"--header", saved("mine.h", header), "--lib", library};
  }

  TemporaryFolder folder;
  const fs::path out = folder.path() / "a folder" / "out";
};

}  // namespace bindsan
