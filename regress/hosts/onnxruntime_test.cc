#include <gmock/gmock.h>

#include "regress/hosts/watched_run.h"

namespace bindsan {
namespace {

using testing::ElementsAre;

WatchedRun watch(const std::string& mistake) {
  return {{"--profile", "onnxruntime", "--leaks"}, {BINDSAN_HOSTS "/onnxruntime-host", mistake}};
}

TEST(WatchOnnxRuntime, AccusesNoCorrectHost) {
  const WatchedRun run = watch("none");
  EXPECT_EQ(run.exit_code, 0) << run.errors;
  EXPECT_GT(run.calls, 1000);
}

TEST(WatchOnnxRuntime, FindsAnEnvironmentReleasedBeforeItsSession) {
  EXPECT_THAT(watch("environment_first").labels(),
              ElementsAre("parent-released-first ReleaseEnv host"));
}

// The profile keeps the fuzzer from this function.
TEST(WatchOnnxRuntime, FindsUninitialisedProviderOptions) {
  EXPECT_THAT(watch("uninitialised_options").labels(),
              ElementsAre("garbage-pointer SessionOptionsAppendExecutionProvider_CUDA host"));
}

}  // namespace
}  // namespace bindsan
