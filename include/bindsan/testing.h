// GoogleTest fixtures for a binding. Link with bindsan::testing.
//
//   bindsan::Binding binding({.headers = {"nn.h"}, .library = "libnn.so", .profile = "nn.toml"});
//
//   TEST(Views, OutliveTheirBase) {
//     EXPECT_THAT(binding.run(R"(t0 = nn_ones([2, 3])
//                                t1 = nn_transpose(t0)
//                                finalizer nn_release(t0)
//                                nn_sum(t1))"),
//                 bindsan::Succeeds());
//   }
//
//   BINDSAN_TEST_PROGRAMS(KnownCrashes, binding, "tests/programs");
//
// Programs run in another process, so a crash fails one test and no more.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace bindsan {

struct CallResult {
  bool succeeded = false;
  bool was_skipped = false;  // A handle that it needs was never made.
  std::string error;
  // What the call gave back, in the order of its outputs, with arrays spelled out.
  std::vector<double> numbers;
  std::vector<std::string> strings;
  size_t handles = 0;
};

struct ProgramResult {
  struct Bug {
    std::string kind;
    std::string function;
    std::string blame;
    std::string summary;
  };

  std::optional<Bug> finding;
  bool finished = false;          // The process lived to the end of the program.
  std::vector<CallResult> calls;  // Empty if it did not.
  std::string report;             // All of the above, for people.
};

std::ostream& operator<<(std::ostream& stream, const ProgramResult& result);

// Nothing is read or loaded until the first run, so it can be a global. Use it from one thread.
// Bad input, such as a missing header or a program that does not parse, is a std::runtime_error.
class Binding {
 public:
  // As on the command line.
  struct Options {
    std::vector<std::filesystem::path> headers;
    std::filesystem::path library;
    std::string profile;
    std::vector<std::filesystem::path> include_folders;
    std::vector<std::string> defines;
    std::string device = "cpu";
  };

  explicit Binding(Options options);
  Binding(Binding&& other) noexcept;
  ~Binding();

  // Runs the text of a program in a fresh process, with every oracle on.
  ProgramResult run(std::string_view program);
  ProgramResult run_file(const std::filesystem::path& path);

  // Runs the program once for each allocation of its last call, with that allocation failing.
  std::vector<ProgramResult> run_failing_each_allocation(std::string_view text);

 private:
  struct Session;
  Session& session();

  Options options_;
  std::unique_ptr<Session> session_;
};

// The program finished, and no bug showed. Its calls may have failed.
testing::Matcher<const ProgramResult&> Survives();
// The same, and every call succeeded.
testing::Matcher<const ProgramResult&> Succeeds();
testing::Matcher<const ProgramResult&> HasFinding(std::string kind, std::string function);

// Adds a test to `suite` for each program below `folder`, which passes if it Survives(). If there
// is none, adds one test that fails.
bool register_programs(const char* suite, Binding& binding, const std::filesystem::path& folder);

}  // namespace bindsan

#define BINDSAN_TEST_PROGRAMS(suite, binding, folder)           \
  [[maybe_unused]] static const bool bindsan_programs_##suite = \
      ::bindsan::register_programs(#suite, binding, folder)
