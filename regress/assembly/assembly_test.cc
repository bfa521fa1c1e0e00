#include <csignal>

#include "regress/assembly/fixture.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;

class SpecimenWrapper : public Assemblies {
 protected:
  static constexpr const char* kLibrary = BINDSAN_HOSTS "/libplain-raw_handles.so";

  static fs::path wrapper(bool has_faults) {
    std::vector<fs::path> sources = csharp_files_in(BINDSAN_ROOT "/regress/assembly/wrapper");
    if (!has_faults)
      std::erase_if(sources, [](const fs::path& file) { return file.stem() == "Faults"; });
    return compile(sources, "Specimen");
  }

  static Arguments through(const fs::path& assembly) {
    return {"--profile",  fs::path(BINDSAN_ROOT) / "regress/specimen/specimen.toml",
            "--lib",      kLibrary,
            "--assembly", assembly};
  }

  // A finding may be led by any of the methods that show it.
  Arguments observations() const {
    Arguments names;
    for (const Observation& met : read_results(out).observations)
      names.push_back(met.kind + " " + met.function);
    return names;
  }

  static Arguments correct() { return through(wrapper(/*has_faults=*/false)); }
  static Arguments faulty() { return through(wrapper(/*has_faults=*/true)); }
};

TEST_F(SpecimenWrapper, CorrectOneHasNoFindingAndAllOfItWorks) {
  const CommandResult run = fuzz(correct() + Arguments{"--jobs", "1"}, "4000");
  EXPECT_EQ(run.exit_code, 0) << run.output << run.errors;
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(report()["stats"]["never_succeeded"], IsEmpty());
}

TEST_F(SpecimenWrapper, EachPlantedFaultIsFoundBlind) {
  const CommandResult run = fuzz(faulty() + Arguments{"--jobs", "1"}, "6000");
  EXPECT_EQ(run.exit_code, 1) << run.errors;
  EXPECT_THAT(
      observations(),
      IsSupersetOf({"buffer-overflow Tensor.AsMatrix", "use-after-free Tensor.get_Bytes",
                    "invalid-access Tensor.ByteAt", "leak Tensor.Validate",
                    "unchecked-error Tensor.CopyTo", "wrong-handle-type Module.get_Size",
                    "release-during-call Vector.get_Length", "use-after-release Matrix.get_Cells",
                    "double-release Matrix.Dispose"}));
  EXPECT_THAT(findings(), Contains(HasSubstr("collected-delegate")));

  // In plain .NET, with no sanitizer.
  const fs::path library = folder.path() / "libspecimen.so";
  fs::create_symlink(kLibrary, library);
  const fs::path assembly = wrapper(/*has_faults=*/true);
  const auto status_of = [&](const char* function) {
    return run_reproducer(finding_in(function), assembly, {assembly, library}).exit_code;
  };
  EXPECT_EQ(status_of("Tensor.AsMatrix"), 128 + SIGSEGV);
  EXPECT_EQ(status_of("Tensor.CopyTo"), 1);
  EXPECT_THAT(read_file(attachment(finding_in("Tensor.CopyTo"), "host_test")),
              HasSubstr("[Xunit.Fact]"));
}

constexpr const char* kShortArray = "t0 = Tensor.op_Implicit(1)\nTensor.AsMatrix(t0, [1])\n";

TEST_F(SpecimenWrapper, OnlyWhatTheBaseAssemblyLacksIsNew) {
  const fs::path copy = folder.path() / "as it was" / "Specimen.dll";
  write_file(copy, read_file(wrapper(/*has_faults=*/true)) + "Another build.");
  EXPECT_EQ(replay(faulty() + Arguments{"--base", copy}, kShortArray).exit_code, 0);
  EXPECT_EQ(
      replay(faulty() + Arguments{"--base", wrapper(/*has_faults=*/false)}, kShortArray).exit_code,
      1);
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow Tensor.AsMatrix"));

  const fs::path baseline = folder.path() / "baseline.json";
  ASSERT_EQ(bindsan({"accept", "--out", out, "--baseline", baseline}).exit_code, 0);
  EXPECT_EQ(replay(faulty() + Arguments{"--baseline", baseline}, kShortArray).exit_code, 0);
}

TEST_F(SpecimenWrapper, ScanNamesOverloadsAndLeavesOutRawHandles) {
  EXPECT_THAT(bindsan(Arguments{"scan", "--skip", "Tensor.Over"} + correct()).output,
              AllOf(HasSubstr("call  Tensor.Reshape$longs(this, sizes)\n"),
                    HasSubstr("call  Module.TryGetParameter(this, name)\n"),
                    HasSubstr("skip  Tensor.Over$float: "), HasSubstr("skip  Tensor.Over$long: "),
                    HasSubstr("skip  Tensor.Adopt: it works with a raw pointer or handle\n")));
}

TEST_F(SpecimenWrapper, WhatIsNoWrapperOfTheLibraryIsRefused) {
  const auto error_of = [](const fs::path& assembly) {
    const CommandResult run = bindsan(Arguments{"scan"} + through(assembly));
    EXPECT_EQ(run.exit_code, 2);
    return run.errors;
  };
  EXPECT_THAT(error_of(saved("text.dll", "text")), HasSubstr("cannot be read as a .NET assembly"));
  EXPECT_THAT(error_of(newest_framework("dotnet") / "System.Collections.Immutable.dll"),
              HasSubstr("imports no function of"));
}

}  // namespace
}  // namespace bindsan
