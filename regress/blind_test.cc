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

// One site that two exports lead to is named after whichever came first.
bool is_among(const PlantedFault& fault, const std::vector<Observation>& findings) {
  return std::ranges::any_of(findings, [&](const Observation& finding) {
    return finding.kind == fault.kind &&
           (finding.function == fault.function || finding.other_functions.contains(fault.function));
  });
}

// Each is the lead of a finding, with the others' functions. With no profile, the conventions are
// inferred. `faults` only say when to stop.
std::vector<Observation> fuzz(const std::string& binding, const std::string& variant,
                              const std::string& profile,
                              const std::vector<PlantedFault>& faults = {}, bool misuse = false) {
  const PreparedTarget target(scan_target({.sources = {.headers = {binding_header(binding)}},
                                           .library = variant_library(binding, variant),
                                           .profile = profile}));
  const TemporaryFolder folder;
  // After the last finding it goes on for a while, to see whether a bug is reported again.
  uint64_t budget = variant == "correct" || variant == "raw_handles"
                        ? 20'000
                        : 100'000 * std::max<size_t>(faults.size(), 1);
  uint64_t programs = 0;
  std::vector<Observation> met;
  const CampaignListener listener{
      .on_progress = [&](const Stats& stats,
                         size_t /*findings*/) { return (programs = stats.programs) < budget; },
      .on_observation =
          [&](const Observation& observation) {
            met.push_back(observation);
            if (std::ranges::all_of(
                    faults, [&](const PlantedFault& fault) { return is_among(fault, met); }) &&
                !faults.empty())
              budget = std::min(budget, programs + 5'000);
          }};
  const Report report = run_campaign(target, OutputFolder(folder.path()),
                                     {.programs = budget, .seed = 1, .misuse = misuse}, listener);
  EXPECT_GT(report.stats.functions_ok * 10, report.stats.functions_total * 7);
  std::vector<Observation> leads;
  for (const Finding& finding : findings_of(report.observations)) {
    if (finding.lead().blame == Blame::Runtime) continue;
    leads.emplace_back(finding.lead()).other_functions = finding.other_functions();
  }
  return leads;
}

std::string described(const std::vector<Observation>& findings) {
  std::string text;
  for (const Observation& finding : findings) text += format_finding(finding);
  return text;
}

void expect_exactly(const std::vector<PlantedFault>& faults,
                    const std::vector<Observation>& findings) {
  EXPECT_EQ(findings.size(), faults.size()) << described(findings);
  for (const PlantedFault& fault : faults) {
    EXPECT_TRUE(is_among(fault, findings)) << fault << " is not among:\n" << described(findings);
  }
}

// One executable is run against both variants.
void expect_reproducer_works(const Observation& finding, const PlantedFault& fault) {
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
    SCOPED_TRACE("with the profile '" + profile + "'");
    const std::vector<Observation> findings = fuzz(fault.binding, fault.name, profile, {fault});
    expect_exactly({fault}, findings);
    if (!profile.empty() && findings.size() == 1 && !is_difference(fault.kind))
      expect_reproducer_works(findings.front(), fault);
  }
}

INSTANTIATE_TEST_SUITE_P(Specimen, Blind, testing::ValuesIn(planted_faults("specimen")),
                         name_of_fault);

class BlindInOtherStyle : public testing::TestWithParam<PlantedFault> {};

TEST_P(BlindInOtherStyle, FindsItAndNothingElse) {
  expect_exactly({GetParam()}, fuzz(GetParam().binding, GetParam().name, "", {GetParam()}));
}

INSTANTIATE_TEST_SUITE_P(Status, BlindInOtherStyle, testing::ValuesIn(planted_faults("status")),
                         name_of_fault);
INSTANTIATE_TEST_SUITE_P(OutError, BlindInOtherStyle, testing::ValuesIn(planted_faults("outerror")),
                         name_of_fault);

class BlindOnSeveral : public testing::TestWithParam<FaultMix> {};

TEST_P(BlindOnSeveral, FindsEachAndNothingElse) {
  const auto& [variant, faults] = GetParam();
  const std::string& binding = faults.front().binding;
  expect_exactly(faults,
                 fuzz(binding, variant, binding == "specimen" ? specimen_profile() : "", faults));
}

INSTANTIATE_TEST_SUITE_P(Specimen, BlindOnSeveral, testing::ValuesIn(fault_mixes("specimen")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Status, BlindOnSeveral, testing::ValuesIn(fault_mixes("status")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(OutError, BlindOnSeveral, testing::ValuesIn(fault_mixes("outerror")),
                         testing::PrintToStringParamName());

TEST(BlindOnCorrectCode, FindsNothing) {
  EXPECT_EQ(described(fuzz("specimen", "correct", specimen_profile())), "");
  EXPECT_EQ(described(fuzz("specimen", "correct", specimen_profile(), {}, /*misuse=*/true)), "");
  for (const char* binding : {"specimen", "status", "outerror"})
    EXPECT_EQ(described(fuzz(binding, "correct", "")), "");
}

TEST(BlindWithMisuse, FindsWhatNoCorrectHostMeets) {
  EXPECT_THAT(fuzz("specimen", "raw_handles", specimen_profile()), IsEmpty());
  EXPECT_THAT(described(fuzz("specimen", "raw_handles", specimen_profile(), {}, /*misuse=*/true)),
              testing::HasSubstr(" in sp_tensor_release  [binding"));
}

}  // namespace
}  // namespace bindsan
