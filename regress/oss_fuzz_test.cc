// What OSS-Fuzz and ClusterFuzz expect of `bindsan-fuzz`.
#include <fmt/ranges.h>

#include "harness/support/text.h"
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kFuzzer = BINDSAN_BIN_FOLDER "/bindsan-fuzz";

class OssFuzz : public CommandLine {
 protected:
  CommandResult run_fuzzer(const Arguments& binding, const Arguments& arguments,
                           const std::string& sanitizer_options = "") const {
    const std::string file = folder.path() / "binding.target";
    EXPECT_EQ(bindsan(Arguments{"scan", "--write-target", file} + binding).exit_code, 0);
    return run_command(Arguments{"/usr/bin/env", "-C", folder.path(),
                                 "ASAN_OPTIONS=" + sanitizer_options, kFuzzer, "--target=" + file} +
                       arguments);
  }

  Arguments binding(const std::string& body) const {
    return built_target("extern \"C\" { void first(); void second(); }",
                        "#include <cstdlib>\nint* volatile kept;\nextern \"C\" { void first() {" +
                            body + "} void second() { first(); } }",
                        kFuzzingFlags);
  }
};

TEST_F(OssFuzz, EachFaultNamesItselfBeforeTheAbort) {
  const Arguments throwing = binding("throw 1;");
  for (const std::string function : {"first", "second"}) {
    EXPECT_THAT(run_fuzzer(throwing, {saved("p", function + "()")}).errors,
                ContainsRegex(fmt::format("\nASSERTION FAILED: exception-escape in {0}\n +#0 0x0 "
                                          "in {0} mine.h:1\n.*Sanitizer: ABRT",
                                          function)));
  }
}

TEST_F(OssFuzz, OptionsFileUndoesTheServicesOwn) {
  const std::string file = run_command({kFuzzer, "--print-options"}).output;
  EXPECT_THAT(file,
              AllOf(HasSubstr("\ndetect_leaks=0\n"), HasSubstr("\ndetect_container_overflow=0\n")));
  const size_t start = file.find("[asan]\n") + std::strlen("[asan]\n");
  const std::string section = file.substr(start, file.find("\n[", start) - start);
  const std::string theirs = "alloc_dealloc_mismatch=0";
  const Arguments mismatching = binding("std::free(kept = new int);");
  const Arguments program = {saved("p", "first()")};
  EXPECT_EQ(run_fuzzer(mismatching, program, theirs).exit_code, 0);
  EXPECT_THAT(run_fuzzer(mismatching, program,
                         fmt::format("{}:{}", theirs, fmt::join(split(section, '\n'), ":")))
                  .errors,
              HasSubstr("alloc-dealloc-mismatch"));
}

TEST_F(OssFuzz, AllocationsFailOnlyWhereNoRuntimeWouldAbort) {
  EXPECT_THAT(run_fuzzer(binding("delete (kept = new int);"), {"-runs=50000", "-seed=1"}).errors,
              HasSubstr("bindsan: exception-escape in"));
  // As a seed corpus from `bindsan fuzz` has them.
  Arguments programs;
  for (int i = 1; i <= 100; ++i) {
    programs.push_back(
        saved(std::to_string(i).c_str(), fmt::format("oom({}) sp_conv2d_new(4, 2, 1, 0)", i)));
  }
  const CommandResult result = run_fuzzer(
      {"--profile", specimen_profile(), "--lib", variant_library("specimen", "correct")}, programs);
  EXPECT_EQ(result.exit_code, 0) << result.errors;
}

}  // namespace
}  // namespace bindsan
