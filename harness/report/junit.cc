#include <fmt/format.h>
#include <pugixml.hpp>

#include <sstream>

#include "harness/report/formats.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// XML cannot hold control characters in any form.
std::string text_of(const Json& finding, const char* field) {
  return printable(finding.value(field, ""));
}

pugi::xml_node add_case(pugi::xml_node suite, const std::string& group, const std::string& name) {
  pugi::xml_node test = suite.append_child("testcase");
  test.append_attribute("classname") = "bindsan." + group;
  test.append_attribute("name") = name;
  return test;
}

pugi::xml_node add_case(pugi::xml_node suite, const Json& finding) {
  return add_case(suite, text_of(finding, "kind"),
                  fmt::format("{} [{}]", text_of(finding, "function"), text_of(finding, "id")));
}

}  // namespace

std::string format_junit(const Json& report) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  Json findings = report["findings"];
  const size_t first_apart = findings.size();
  for (const char* list : {"questions", "old"})
    findings.insert(findings.end(), report[list].begin(), report[list].end());
  for (size_t i = 0; i < findings.size(); ++i) {
    const Json& finding = findings[i];
    pugi::xml_node test = add_case(suite, finding);
    test.append_attribute("file") = text_of(finding, "file");
    test.append_attribute("line") = finding.value("line", 0);
    pugi::xml_node verdict =
        test.append_child(finding["accepted"] || i >= first_apart ? "skipped" : "failure");
    verdict.append_attribute("message") = text_of(finding, "summary");
    if (verdict.name() == std::string_view("failure"))
      verdict.append_attribute("type") = text_of(finding, "severity");
    verdict.text() = text_of(finding, "fix") + "\n\n" + text_of(finding, "program_text");
  }
  for (const Json& finding : report["fixed"]) add_case(suite, finding);
  // Some CI services take a report with no test for an error.
  pugi::xml_node run = add_case(suite, "run", "the binding is tested");
  if (const std::string shortfall = text_of(report["stats"], "shortfall"); !shortfall.empty())
    run.append_child("failure").append_attribute("message") = shortfall;

  suite.append_attribute("name") = "bindsan";
  suite.append_attribute("tests") = suite.select_nodes("testcase").size();
  suite.append_attribute("failures") = suite.select_nodes("testcase/failure").size();
  suite.append_attribute("skipped") = suite.select_nodes("testcase/skipped").size();
  suite.append_attribute("time") = fmt::format("{:.3f}", report["stats"].value("seconds", 0.0));
  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace bindsan
