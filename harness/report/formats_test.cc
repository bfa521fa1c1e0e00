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

TEST(ReportFormats, SarifLocatesSourcesAndSuppressesTheAccepted) {
  const Json results =
      Json::parse(format_sarif(report_json(sample()), "/project"))["runs"][0]["results"];
  const Json& place = results[0]["locations"][0]["physicalLocation"];
  EXPECT_EQ(place["artifactLocation"]["uri"], "my%20src/nn.cc");
  EXPECT_EQ(place["region"]["startLine"], 7);
  EXPECT_THAT(results[0]["stacks"].dump(), HasSubstr("\"file:///usr/a.h\""));
  EXPECT_THAT(results[0]["message"].value("text", ""), HasSubstr("\\[x\\](y)"));
  EXPECT_FALSE(results[0].contains("suppressions"));
  EXPECT_EQ(results[1]["suppressions"][0]["kind"], "external");
  EXPECT_EQ(results[1]["level"], "warning");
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
