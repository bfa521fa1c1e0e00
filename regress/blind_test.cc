// The fuzzer is tested on the planted faults, knowing nothing of them: from an empty corpus, with a
// fixed seed, and with a budget in programs.
#include "harness/campaign/campaign.h"
#include "harness/report/terminal.h"
#include "harness/scan/scan.h"
#include "harness/support/layout.h"
#include "regress/variants.h"

namespace bindsan {
namespace {

using testing::IsEmpty;

// With no profile, the conventions are inferred.
std::vector<Finding> fuzz(const std::string& binding, const std::string& variant,
                          const std::string& profile, bool misuse = false) {
  const PreparedTarget target(scan_target({.sources = {.headers = {binding_header(binding)}},
                                           .library = variant_library(binding, variant),
                                           .profile = profile}));
  const TemporaryFolder folder;
  // After a first finding it goes on for a while, to see whether the same bug is reported again.
  uint64_t budget = variant == "correct" || variant == "raw_handles" ? 20'000 : 100'000;
  uint64_t programs = 0;
  const CampaignListener listener{
      .on_progress = [&](const Stats& stats,
                         size_t /*findings*/) { return (programs = stats.programs) < budget; },
      .on_finding =
          [&](const Finding& finding) {
            if (finding.blame == Blame::Binding) budget = std::min(budget, programs + 5'000);
          }};
  Report result = run_campaign(target, OutputFolder(folder.path()),
                               {.programs = budget, .seed = 1, .misuse = misuse}, listener);
  EXPECT_GT(result.stats.functions_ok * 10, result.stats.functions_total * 7);
  std::erase_if(result.findings,
                [](const Finding& finding) { return finding.blame == Blame::Runtime; });
  return result.findings;
}

std::string described(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings) text += format_finding(finding);
  return text;
}

// One executable is run against both variants.
void expect_reproducer_works(const Finding& finding, const PlantedFault& fault) {
  const TemporaryFolder folder;
  const fs::path source = folder.path() / "reproducer.cc";
  const fs::path program = folder.path() / "reproducer";
  const auto use_variant = [&](const std::string& variant) {
    fs::copy_file(variant_library(fault.binding, variant), folder.path() / "libbinding.so",
                  fs::copy_options::overwrite_existing);
  };
  write_file(source, finding.reproducer);
  use_variant(fault.name);
  const CommandResult built =
      run_command({toolchain_folder() / "bin/clang++", "-std=c++20", "-Wall", "-Werror",
                   "-fsanitize=address", "-fuse-ld=lld", "-I", binding_folder(fault.binding),
                   source, "-L", folder.path(), "-lbinding", "-Wl,-rpath,$ORIGIN", "-o", program});
  ASSERT_EQ(built.exit_code, 0) << built.errors << finding.reproducer;
  EXPECT_NE(run_command({program}).exit_code, 0) << finding.reproducer;
  use_variant("correct");
  const CommandResult fixed = run_command({program});
  EXPECT_EQ(fixed.exit_code, 0) << fixed.errors << finding.reproducer;
}

std::string name_of_fault(const testing::TestParamInfo<PlantedFault>& info) {
  return info.param.name;
}

class Blind : public testing::TestWithParam<PlantedFault> {};

TEST_P(Blind, FindsItAndNothingElse) {
  const PlantedFault& fault = GetParam();
  for (const std::string& profile : {specimen_profile(), std::string()}) {
    const std::vector<Finding> findings = fuzz(fault.binding, fault.name, profile);
    ASSERT_EQ(findings.size(), 1) << "with the profile '" << profile << "':\n"
                                  << described(findings);
    EXPECT_EQ(findings.front().kind, fault.kind) << described(findings);
    // One site that two exports lead to is named after whichever came first.
    EXPECT_TRUE(findings.front().function == fault.function ||
                findings.front().other_functions.contains(fault.function))
        << described(findings);
    if (!profile.empty()) expect_reproducer_works(findings.front(), fault);
  }
}

INSTANTIATE_TEST_SUITE_P(Specimen, Blind, testing::ValuesIn(planted_faults("specimen")),
                         name_of_fault);

class BlindInOtherStyle : public testing::TestWithParam<PlantedFault> {};

// These tables were written without bindsan, and name the cause where it may name the symptom.
TEST_P(BlindInOtherStyle, FindsItAndNothingElse) {
  const PlantedFault& fault = GetParam();
  const std::vector<Finding> findings = fuzz(fault.binding, fault.name, "");
  ASSERT_EQ(findings.size(), 1) << described(findings);
  EXPECT_TRUE(findings.front().kind == fault.kind || findings.front().function == fault.function)
      << described(findings);
}

INSTANTIATE_TEST_SUITE_P(Status, BlindInOtherStyle, testing::ValuesIn(planted_faults("status")),
                         name_of_fault);
INSTANTIATE_TEST_SUITE_P(OutError, BlindInOtherStyle, testing::ValuesIn(planted_faults("outerror")),
                         name_of_fault);

TEST(BlindOnCorrectCode, FindsNothing) {
  EXPECT_EQ(described(fuzz("specimen", "correct", specimen_profile())), "");
  EXPECT_EQ(described(fuzz("specimen", "correct", specimen_profile(), /*misuse=*/true)), "");
  for (const char* binding : {"specimen", "status", "outerror"})
    EXPECT_EQ(described(fuzz(binding, "correct", "")), "");
}

TEST(BlindWithMisuse, FindsWhatNoCorrectHostMeets) {
  EXPECT_THAT(fuzz("specimen", "raw_handles", specimen_profile()), IsEmpty());
  EXPECT_THAT(described(fuzz("specimen", "raw_handles", specimen_profile(), /*misuse=*/true)),
              testing::HasSubstr(" in sp_tensor_release  [binding"));
}

}  // namespace
}  // namespace bindsan
