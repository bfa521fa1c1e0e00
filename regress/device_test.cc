// Devices, with no GPU: the stand-in, and a simulated one. regress/cuda has the tests on a real
// one.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Devices : public CommandLine {
 protected:
  static Binding simulated() {
    return Binding({.headers = {binding_header("device")},
                    .library = variant_library("device", "correct"),
                    .device = "cuda"});
  }

  static Arguments on_stand_in(const char* variant) {
    return target("specimen", variant) + Arguments{"--device", "stand-in"};
  }

  std::vector<std::string> bindings_findings() const {
    std::vector<std::string> kinds;
    const json all = report();
    for (const json& finding : all["findings"]) {
      if (finding["blame"] == "binding") kinds.push_back(finding["kind"]);
    }
    return kinds;
  }
};

TEST_F(Devices, StandInComputesAsTheCpuDoes) {
  Binding specimen({.library = variant_library("specimen", "correct"),
                    .profile = specimen_profile(),
                    .device = "stand-in"});
  const ProgramResult result = specimen.run(R"(
      c = sp_tensor_from_values([1, 2, 3, 4])
      t = sp_tensor_to_device(c, SP_CUDA)
      square = sp_tensor_reshape(t, [2, 2])
      turned = sp_tensor_transpose(square, 0, 1)
      product = sp_tensor_matmul(square, turned)
      sp_tensor_copy_to(product, 4))");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.calls.back().numbers, ElementsAre(5, 11, 11, 25));
}

TEST_F(Devices, StandInShowsADevicePointerReadOnTheHost) {
  fuzz(on_stand_in("correct"), "20000");
  EXPECT_THAT(bindings_findings(), IsEmpty());
  fs::remove_all(out);
  EXPECT_THAT(fuzz(on_stand_in("reads_device")).output,
              AllOf(HasSubstr("device-pointer-on-host in sp_tensor_copy_to"),
                    HasSubstr("needs      --device stand-in")));
  EXPECT_THAT(bindings_findings(), ElementsAre("device-pointer-on-host"));
}

TEST_F(Devices, FindingOfADeviceIsNotClearedOnTheCpu) {
  const Arguments on_cpu = target("specimen", "reads_device");
  const Arguments baseline = {"--baseline", folder.path() / "baseline.json"};
  fuzz(on_stand_in("reads_device"));
  bindsan(Arguments{"accept", "--out", out} + baseline);
  const CommandResult replayed =
      bindsan(Arguments{"replay", "--out", out, out / "findings"} + on_cpu);
  EXPECT_EQ(replayed.exit_code, 2);
  EXPECT_THAT(replayed.errors, HasSubstr("it needs --device stand-in"));
  fuzz(on_cpu + baseline, "100");
  EXPECT_THAT(report()["fixed"], IsEmpty());
  fuzz(on_stand_in("correct") + baseline, "100");
  EXPECT_EQ(report()["fixed"].size(), 1);
}

TEST_F(Devices, OneThatCannotBeUsedIsRefused) {
  for (const auto& [device, message] :
       {std::pair("stand-in", "only libtorch has a stand-in"), {"tpu", "'tpu' is no device"}}) {
    const CommandResult result = fuzz(target("status", "correct") + Arguments{"--device", device});
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.errors, HasSubstr(message));
  }
}

TEST_F(Devices, KernelsFaultIsLaidOnTheCallThatLaunchedIt) {
  EXPECT_THAT(simulated().run("dv_launch(true, false)\ndv_launches()"),
              HasFinding("device-fault", "dv_launch"));
}

TEST_F(Devices, KernelsAssertionEndsTheProgramAndIsNoFinding) {
  const ProgramResult result = simulated().run("dv_launch(false, true)\ndv_launches()");
  ASSERT_THAT(result, Survives());
  ASSERT_EQ(result.calls.size(), 1);
  EXPECT_EQ(result.calls[0].error, "a simulated error");
}

TEST_F(Devices, DeviceMemoryThatIsLeftIsALeak) {
  Binding binding = simulated();
  const ProgramResult result = binding.run("dv_use_scratch(false)");
  EXPECT_THAT(result, HasFinding("leak", "dv_use_scratch"));
  EXPECT_THAT(result.report,
              AllOf(HasSubstr("100 bytes of device memory"), HasSubstr("device.cc:")));
  EXPECT_THAT(binding.run("dv_use_scratch(true)\ndv_peek(false)"), Succeeds());
}

TEST_F(Devices, ComputeSanitizerRunsEachProcessAndNamesTheAccess) {
  const fs::path tool = saved("bin/compute-sanitizer", R"(#!/bin/sh
while [ "${1#--}" != "$1" ]; do shift; done
"$@"
printf '========= Invalid read of size 4\n=========     at scale in k.cu:8\n')");
  const auto replay = [&](const std::string& path) {
    return run_command(Arguments{"/usr/bin/env", "PATH=" + path, kBindsan, "replay", "--out", out,
                                 "--device", "cuda-sanitizer",
                                 saved("p/a.bsan", "dv_launch(true, false)"),
                                 saved("p/b.bsan", "dv_launches()")} +
                       target("device", "correct"));
  };
  EXPECT_THAT(replay("/absent").errors, HasSubstr("compute-sanitizer: No such file"));
  fs::permissions(tool, fs::perms::owner_all);
  EXPECT_THAT(replay(tool.parent_path()).output,
              AllOf(HasSubstr("a kernel makes an invalid read of size 4 at scale in k.cu:8"),
                    HasSubstr("b.bsan: no finding")));
}

TEST_F(Devices, SearchGetsAFreshProcessAfterAStickyError) {
  fuzz(target("device", "correct") + Arguments{"--device", "cuda"});
  EXPECT_THAT(findings(), UnorderedElementsAre("device-fault dv_launch", "leak dv_use_scratch",
                                               "device-pointer-on-host dv_peek"));
  EXPECT_EQ(report()["stats"]["functions_ok"], 4);
}

}  // namespace
}  // namespace bindsan
