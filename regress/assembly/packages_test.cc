// On released packages, whose files come from a setting.
#include <csignal>

#include "regress/assembly/fixture.h"

namespace bindsan {
namespace {

class Packages : public Assemblies {
 protected:
  void SetUp() override {
    const char* setting = std::getenv("BINDSAN_DOTNET_PACKAGES");
    if (setting == nullptr)
      GTEST_SKIP() << "BINDSAN_DOTNET_PACKAGES names no program's folder; see docs/dotnet.md";
    published = setting;
  }

  Arguments through(const char* assembly, const char* library) const {
    return {"--assembly", published / assembly, "--lib", published / library};
  }

  fs::path published;
};

TEST_F(Packages, TorchSharpLetsAShortArrayAndANegativeIndexThrough) {
  fuzz(through("TorchSharp.dll", "libLibTorchSharp.so") +
           Arguments{"--jobs", "1", "--only", "fft.fft2", "--only", "Tensor.ReadCpuFloat16"},
       "2000");
  EXPECT_THAT(findings(), testing::IsSupersetOf({"buffer-overflow fft.fft2",
                                                 "invalid-access Tensor.ReadCpuFloat16"}));
  const std::vector<fs::path> files(fs::directory_iterator{published}, {});
  EXPECT_EQ(run_reproducer(finding_in("fft.fft2"), published / "TorchSharp.dll", files).exit_code,
            128 + SIGSEGV);
}

TEST_F(Packages, OnnxRuntimeRunsASession) {
  const CommandResult run = replay(through("Microsoft.ML.OnnxRuntime.dll", "libonnxruntime.so"), R"(
s = InferenceSession.new$string(file(onnx_add))
t = OrtValue.CreateTensorValueFromMemory$float$floats([1, 2], [1, 2])
o = RunOptions.new()
InferenceSession.Run$RunOptions$IReadOnlyCollection_string$IReadOnlyCollection_OrtValue$IReadOnlyCollection_string(s, o, ["x"], [t], ["y"])
)");
  EXPECT_EQ(run.exit_code, 0) << run.output << run.errors;
  EXPECT_EQ(report()["stats"]["functions_ok"], 4) << run.output;
}

}  // namespace
}  // namespace bindsan
