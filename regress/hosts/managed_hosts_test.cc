#include <gmock/gmock.h>

#include "regress/hosts/dotnet_host.h"

namespace bindsan {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;

// Runs `host` with that variant of the specimen and the scenario as its arguments.
WatchedRun watch(const Arguments& host, const std::string& variant, const std::string& scenario) {
  const std::string library = BINDSAN_HOSTS "/libplain-" + variant + ".so";
  return {{"--profile", BINDSAN_HOST_SOURCES "/../specimen/specimen.toml", "--lib", library},
          host + Arguments{library, scenario}};
}

TEST(WatchDotNet, NamesTheMethodsOfBothFinalizerBugsAndAccusesNoCorrectHost) {
  const Arguments host = dotnet_host("dotnet/Host.csproj", "Debug");

  const WatchedRun twice = watch(host, "raw_handles", "finalizes_disposed");
  ASSERT_THAT(twice.labels(), ElementsAre("double-release sp_tensor_release host")) << twice.errors;
  EXPECT_THAT(twice.findings[0].stack("created").functions, Contains("Tensor::Of"));
  EXPECT_THAT(twice.findings[0].stack("released").functions,
              IsSupersetOf({"Tensor::Dispose", "Program::TrainStep"}));
  EXPECT_THAT(twice.findings[0].stack("misused").functions, Contains("Tensor::Finalize"));
  EXPECT_THAT(twice.findings[0].stack("misused").thread, HasSubstr("Finalizer"));

  const WatchedRun stack = watch(host, "passes_stack", "custom_module");
  ASSERT_THAT(stack.labels(), ElementsAre("stack-release sp_tensor_release binding"))
      << stack.errors;
  EXPECT_THAT(stack.findings[0].summary, HasSubstr("sp_custom_new"));
  EXPECT_THAT(stack.findings[0].stack("created").functions, Contains("Program::RunCustomModule"));
  EXPECT_THAT(stack.findings[0].stack("misused").functions, Contains("Tensor::Finalize"));

  const WatchedRun correct = watch(host, "raw_handles", "threads");
  EXPECT_THAT(correct.labels(), IsEmpty());
  EXPECT_EQ(correct.exit_code, 0) << correct.errors;
  EXPECT_GE(correct.calls, 10'000'000);
}

Arguments python_host() { return {"python3", BINDSAN_HOST_SOURCES "/ctypes_host.py"}; }

TEST(WatchPython, FindsAReleaseByDelAfterClose) {
  const WatchedRun run = watch(python_host(), "raw_handles", "disposes_twice");
  EXPECT_THAT(run.labels(), ElementsAre("double-release sp_tensor_release host")) << run.errors;
}

TEST(WatchPython, AccusesNoCorrectHost) {
  const WatchedRun run = watch(python_host(), "raw_handles", "correct");
  EXPECT_THAT(run.labels(), IsEmpty());
  EXPECT_EQ(run.exit_code, 0) << run.errors;
  EXPECT_EQ(run.calls, 8000);
}

}  // namespace
}  // namespace bindsan
