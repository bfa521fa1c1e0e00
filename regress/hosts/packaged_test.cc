// `watch` with no header.
#include <gmock/gmock.h>

#include "harness/scan/scan.h"
#include "harness/support/layout.h"
#include "regress/hosts/dotnet_host.h"
#include "regress/hosts/signature_table.h"

namespace bindsan {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kOnnxRuntimeHost = BINDSAN_HOST_SOURCES "/onnxruntime_host.py";

std::string onnxruntime() { return toolchain_folder() / "lib/libonnxruntime.so"; }

TEST(WatchPackaged, FindsTheBindingThatTheCommandLoads) {
  const WatchedRun run({"--leaks"}, {"python3", kOnnxRuntimeHost, onnxruntime()});
  ASSERT_THAT(run.labels(), ElementsAre("handle-leak CreateTensorAsOrtValue host")) << run.errors;
  EXPECT_EQ(run.report.at("findings").at(0).at("bytes"), 4 * 250);
}

TEST(WatchPackaged, IsNoPassIfTheCommandLoadsNone) {
  const WatchedRun run({}, {"true"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.errors, HasSubstr("libLibTorchSharp.so"));
}

TEST(WatchPackaged, LeavesAnotherVersionAloneAndIsNoPass) {
  const TemporaryFolder folder;
  const fs::path library = folder.path() / "libLibTorchSharp.so";
  fs::copy_file(BINDSAN_HOSTS "/libshelf.so", library);
  const WatchedRun run(
      {}, {"python3", "-c",
           "import ctypes, sys; ctypes.CDLL(sys.argv[1]).sh_lamp_get(); print('ran')", library});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_EQ(run.output, "ran\n");
  EXPECT_THAT(run.errors, HasSubstr("give its headers with --header"));
}

TEST(WatchPackaged, TorchSharpsSignaturesAreThoseOfItsHeaders) {
  const char* library = std::getenv("BINDSAN_TORCHSHARP_LIBRARY");
  const char* headers = std::getenv("BINDSAN_TORCHSHARP_HEADERS");
  if (library == nullptr || headers == nullptr)
    GTEST_SKIP() << "set BINDSAN_TORCHSHARP_LIBRARY and BINDSAN_TORCHSHARP_HEADERS";
  TargetOptions options{.library = library, .profile = "torchsharp"};
  for (const fs::path& header : list_files(headers, ".h")) {
    if (header.filename().string().starts_with("THS")) options.sources.headers.push_back(header);
  }
  const fs::path fresh = BINDSAN_HOSTS "/torchsharp.signatures";
  write_file(fresh, signature_table(scan_target(options)));
  EXPECT_TRUE(read_file(fresh) == read_file(profiles_folder() / "packaged/torchsharp.signatures"))
      << "for a new version, copy " << fresh << " over the table";
}

TEST(WatchPackaged, FindsTheFinalizerBugOfAdamInReleasedTorchSharp) {
  if (std::getenv("BINDSAN_NUGET") == nullptr)
    GTEST_SKIP() << "set BINDSAN_NUGET to let it download TorchSharp and libtorch";
  const WatchedRun run(
      {"--stress"},
      dotnet_host("../../bench/watch/dotnet/Training.csproj", "Release") + Arguments{"cnn", "1"});
  std::vector<std::string> callers;
  for (const nlohmann::json& finding : run.report.at("findings")) {
    callers.insert(callers.end(), finding.at("other_functions").begin(),
                   finding.at("other_functions").end());
  }
  EXPECT_THAT(callers, Contains("TorchSharp.Modules.Adam.step")) << run.errors;
}

}  // namespace
}  // namespace bindsan
