#include "harness/check/fixture.h"

#include <regex>

#include "harness/scan/scan.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"

namespace bindsan {

std::vector<std::string> labels(const CheckResult& result) {
  std::vector<std::string> all;
  all.reserve(result.findings.size());
  for (const auto& finding : result.findings) all.push_back(finding.kind + " " + finding.function);
  return all;
}

std::vector<std::string> summaries(const CheckResult& result) {
  std::vector<std::string> all;
  all.reserve(result.findings.size());
  for (const auto& finding : result.findings) all.push_back(finding.summary);
  return all;
}

fs::path HostTest::write(const std::string& name, std::string_view text) const {
  write_file(folder_ / name, text);
  return folder_ / name;
}

fs::path HostTest::compile(const std::string& name, std::string_view source,
                           std::vector<std::string> options) const {
  options.insert(options.begin(),
                 {toolchain_folder() / "bin/clang++", "-shared", "-fPIC", "-fuse-ld=lld",
                  write("source.cc", source), "-o", folder_ / name});
  const CommandResult result = run_command(options);
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return folder_ / name;
}

void HostTest::declare(std::string_view declarations, std::string_view profile) {
  const std::string header(declarations);
  const std::regex function(R"((\w+)\()");
  std::string stubs;
  for (std::sregex_iterator found(header.begin(), header.end(), function), end; found != end;
       ++found)
    stubs += "extern \"C\" void " + found->str(1) + "() {}\n";
  binding_ =
      scan_target({.sources = {.headers = {write(
                                   "nn.h", "#include <stdint.h>\nextern \"C\" {" + header + "}")}},
                   .library = compile("libnn.so", stubs),
                   .profile = write("nn.toml", std::string("version = 1\n").append(profile))});
}

CheckResult HostTest::check_host(const std::string& name, std::string_view source) const {
  write(name, source);
  return check_target(binding_, {folder_ / *fs::path(name).begin()});
}

void HostTest::expect_same_from_windows(const std::string& name, std::string_view source) const {
  const auto report = [&](std::string_view text) {
    CheckResult result = check_host(name, text);
    for (const auto& finding : result.findings)
      result.notes.push_back(finding.id + finding.summary + std::to_string(finding.line));
    return result.notes;
  };
  EXPECT_EQ(
      report("\xef\xbb\xbf" + std::regex_replace(std::string(source), std::regex("\n"), "\r\n")),
      report(source));
}

}  // namespace bindsan
