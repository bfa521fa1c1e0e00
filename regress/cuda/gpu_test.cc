// The `bindsan` of the bundle, on the specimen's CUDA build and a real GPU.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "harness/support/files.h"
#include "harness/support/process.h"

namespace bindsan {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

constexpr std::string_view kOnGpu = R"(
    c = sp_tensor_full([3], 2, float32)
    t = sp_tensor_to_device(c, SP_CUDA)
)";

fs::path library_of(std::string_view variant) {
  return fs::path(BINDSAN_VARIANT_FOLDER) / fmt::format("libcuda-{}.so", variant);
}

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(library_of("correct"))) GTEST_SKIP() << "ci/gpu builds the CUDA specimen";
    if (!fs::exists("/dev/nvidiactl")) GTEST_SKIP() << "there is no GPU";
  }

  CommandResult bindsan(std::vector<std::string> arguments, std::string_view variant,
                        const char* device) const {
    arguments.insert(arguments.begin(), BINDSAN_BUNDLE "/bin/bindsan");
    arguments.insert(arguments.end(),
                     {"--profile", fs::path(BINDSAN_CUDA_SOURCES) / "scale.toml", "--lib",
                      library_of(variant), "--device", device, "--out", folder.path()});
    return run_command(arguments);
  }

  CommandResult replay(std::string_view variant, std::string_view calls,
                       const char* device = "cuda") const {
    write_file(folder.path() / "calls.bsan", fmt::format("{}{}", kOnGpu, calls));
    return bindsan({"replay", folder.path() / "calls.bsan"}, variant, device);
  }

  // The findings that are blamed on the binding.
  json fuzz(std::string_view variant) const {
    const CommandResult result =
        bindsan({"fuzz", "--runs", "1500", "--jobs", "1", "--seed", "1"}, variant, "cuda");
    EXPECT_LT(result.exit_code, 2) << result.errors;
    const json report = json::parse(read_file(folder.path() / "findings.json"));
    EXPECT_THAT(report["stats"]["succeeded"].dump(), HasSubstr("sp_tensor_to_device"));
    json findings = json::array();
    for (const json& finding : report["findings"]) {
      if (finding["blame"] == "binding") findings.push_back(finding);
    }
    return findings;
  }

  // Built with the compiler that a GPU runner has.
  CommandResult reproduce(const json& finding, std::string_view variant) const {
    const fs::path program = folder.path() / "reproducer";
    const CommandResult built = run_command(
        {BINDSAN_CXX, "-std=c++20", "-I", BINDSAN_CUDA_SOURCES,
         folder.path() / finding["reproducer"].get<std::string>(), library_of(variant),
         "-fsanitize=address", "-rdynamic", "-Wl,--allow-shlib-undefined", "-o", program});
    EXPECT_EQ(built.exit_code, 0) << built.errors;
    return run_command({program});
  }

  void expect_found_blind(const char* variant, const char* kind, const char* function) const {
    const json findings = fuzz(variant);
    ASSERT_EQ(findings.size(), 1) << findings.dump(1);
    EXPECT_EQ(findings[0]["kind"], kind) << findings.dump(1);
    EXPECT_EQ(findings[0]["function"], function);
    EXPECT_EQ(findings[0]["device"], "cuda");
    const CommandResult faulty = reproduce(findings[0], variant);
    EXPECT_EQ(faulty.exit_code, 1) << faulty.output << faulty.errors;
    const CommandResult fixed = reproduce(findings[0], "correct");
    EXPECT_EQ(fixed.exit_code, 0) << fixed.output << fixed.errors;
  }

  TemporaryFolder folder;
};

TEST_F(OnGpu, FindsAKernelOverrun) {
  expect_found_blind("overruns_block", "device-fault", "sp_tensor_scale");
}

TEST_F(OnGpu, FindsADeviceLeak) { expect_found_blind("leaks_factors", "leak", "sp_tensor_scale"); }

TEST_F(OnGpu, FindsADevicePointerReadOnTheHost) {
  expect_found_blind("reads_device", "device-pointer-on-host", "sp_tensor_copy_to");
}

TEST_F(OnGpu, FindsNothingInCorrectCode) { EXPECT_EQ(fuzz("correct").dump(1), "[]"); }

TEST_F(OnGpu, RunsTheKernel) {
  const CommandResult result =
      replay("correct", "s = sp_tensor_scale(t, [1, 10])\nsp_tensor_copy_to(s, 3)");
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_THAT(result.output, HasSubstr("# ok 2 20 2"));
}

TEST_F(OnGpu, AnAssertionInAKernelIsOnlyAnError) {
  const CommandResult result = replay("correct", R"(
      big = sp_tensor_full([1], 9, int64)
      i = sp_tensor_to_device(big, SP_CUDA)
      sp_tensor_take(t, i))");
  EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
  EXPECT_THAT(result.output, HasSubstr("# error: device-side assert"));
}

TEST_F(OnGpu, ComputeSanitizerSeesAnOverrunOfOneElement) {
  const CommandResult result =
      replay("overruns_by_one", "sp_tensor_scale(t, [1])", "cuda-sanitizer");
  EXPECT_EQ(result.exit_code, 1) << result.errors;
  EXPECT_THAT(result.output, AllOf(HasSubstr("device-fault in sp_tensor_scale  [binding"),
                                   HasSubstr("of size 4 bytes"), HasSubstr("kernel.cu:")));
}

TEST_F(OnGpu, ComputeSanitizerPassesCorrectCode) {
  const CommandResult result = replay("correct", "sp_tensor_scale(t, [1])", "cuda-sanitizer");
  EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
  EXPECT_THAT(result.output, HasSubstr("[1])  # ok"));
}

}  // namespace
}  // namespace bindsan
