#include "harness/report/formats.h"

#include <gmock/gmock.h>
#include <pugixml.hpp>

#include "harness/report/terminal.h"
#include "harness/reproducer/reproducer.h"

namespace bindsan {
namespace {

using testing::HasSubstr;

Report sample() {
  const Frame frame{.module = "libnn.so", .symbol = "helper", .file = "/usr/a.h", .line = 3};
  return {.observations = {{.id = "a1",
                            .kind = "leak",
                            .function = "nn_add",
                            .summary = "says </script><b> & \"[x](y)\" \x01\xff",
                            .file = "/project/my src/nn.cc",
                            .line = 7,
                            .stacks = {{.title = "allocated", .frames = {frame}}},
                            .program = "bindsan 1\nnn_add()\n"},
                           {.id = "b2",
                            .kind = "abort",
                            .function = "nn_sum",
                            .blame = Blame::Runtime,
                            .status = Status::Accepted}},
          .stats = {.calls = 2, .calls_ok = 1, .never_succeeded = {"nn_sum"}},
          .fixed = {{.id = "c3", .kind = "hang", .function = "nn_load"}}};
}

TEST(ReportFormats, JsonIsReadBackWhole) {
  Report report = sample();
  report.observations.pop_back();
  const TemporaryFolder folder;
  write_file(folder.path() / "report", report_json(report).dump());
  EXPECT_EQ(report_json(read_report(folder.path() / "report")), report_json(report));
}

Json sarif_run(const Report& report, const fs::path& folder = "/project") {
  return Json::parse(format_sarif(report_json(report), folder))["runs"][0];
}

std::string place_of(const Json& result) {
  const Json& place = result["locations"][0].at("physicalLocation");
  return place["artifactLocation"].value("uri", "") + ":" + place["region"]["startLine"].dump();
}

TEST(ReportFormats, SarifLocatesSourcesAndLeavesOutTheAccepted) {
  const Json results = sarif_run(sample())["results"];
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(place_of(results[0]), "my%20src/nn.cc:7");
  EXPECT_THAT(results[0]["stacks"].dump(), HasSubstr("\"file:///usr/a.h\""));
  EXPECT_THAT(results[0]["message"].value("text", ""), HasSubstr("\\[x\\](y)"));
}

TEST(ReportFormats, SarifKeepsTwoFindingsOnOneLineApart) {
  Report report = sample();
  report.observations[1] = report.observations[0];
  report.observations[1].id = "b2";
  report.observations[1].function = "nn_sum";
  report.observations[1].blame = Blame::Runtime;
  const Json results = sarif_run(report)["results"];
  ASSERT_EQ(results.size(), 2);
  EXPECT_NE(results[0]["partialFingerprints"].at("primaryLocationLineHash"),
            results[1]["partialFingerprints"].at("primaryLocationLineHash"));
  EXPECT_EQ(results[1]["level"], "warning");
}

TEST(ReportFormats, SarifPlacesEveryFindingInTheRepository) {
  const TemporaryFolder temporary;
  const fs::path root = fs::canonical(temporary.path());
  write_file(root / ".git", "");
  Report report = sample();
  Observation& finding = report.observations[0];
  const auto place = [&] { return place_of(sarif_run(report, root / "build")["results"][0]); };
  finding.file = "../src/nn.cc";
  EXPECT_EQ(place(), "src/nn.cc:7");
  finding.file = "/usr/include/vector";
  EXPECT_EQ(place(), ".:1");
  EXPECT_THAT(sarif_run(report).dump(), HasSubstr("(at /usr/include/vector:7)"));
  write_file(root / "bindsan.toml", "");
  EXPECT_EQ(place(), "bindsan.toml:1");
  finding.stacks[0].frames.push_back({.symbol = "nn_add", .file = root / "add.cc", .line = 9});
  EXPECT_EQ(place(), "add.cc:9");
}

TEST(ReportFormats, RunThatTestedNothingDoesNotPass) {
  const Report report{.stats = {.shortfall = "no call was made"}};
  EXPECT_EQ(sarif_run(report)["invocations"][0]["executionSuccessful"], false);
  EXPECT_EQ(sarif_run({})["invocations"][0]["executionSuccessful"], true);
  EXPECT_THAT(format_junit(report_json(report)), HasSubstr("<failure message=\"no call"));
}

TEST(ReportFormats, JunitFailsOnlyForNewFindings) {
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(format_junit(report_json(sample())).c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite");
  EXPECT_EQ(suite.attribute("tests").as_int(), 4);
  EXPECT_EQ(suite.attribute("failures").as_int(), 1);
  EXPECT_EQ(suite.attribute("skipped").as_int(), 1);
  EXPECT_STREQ(suite.first_child().child("failure").attribute("message").value(),
               "says </script><b> & \"[x](y)\" \\x01\xEF\xBF\xBD");
  // Some CI services take a report with no test for an error.
  EXPECT_THAT(format_junit(report_json({})), HasSubstr("<testcase"));
}

TEST(ReportFormats, TerminalGetsNoControlCharacters) {
  EXPECT_THAT(format_finding(Observation{.summary = "\x1b[2J \xc2\x9b"
                                                    "2J \r caf\xc3\xa9"}),
              HasSubstr("\\x1b[2J \\xc2\\x9b2J \\x0d caf\xc3\xa9"));
}

TEST(ReportFormats, GeneratedCodeKeepsTextInCommentsAndStrings) {
  const std::string code =
      write_test_case({.summary = "a\n#error b \\", .program = "f(\"*/ \\\"\")\n"});
  EXPECT_THAT(code, HasSubstr("// a?#error b ?\n"));
  EXPECT_THAT(code, HasSubstr(R"x("f(\"*/ \\\"\")\n")x"));
}

TEST(ReportFormats, HtmlKeepsTextFromBeingMarkup) {
  const Json report = report_json(sample());
  const std::string page = format_html(report);
  const size_t start = page.find("{\"version\"");
  EXPECT_EQ(Json::parse(page.substr(start, page.find("</script>") - start)), report);
}

}  // namespace
}  // namespace bindsan
