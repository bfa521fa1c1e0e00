// For tests that run `bindsan` on .NET assemblies.
#pragma once

#include <cstdlib>

#include "harness/scan/dotnet.h"
#include "regress/command_line.h"

namespace bindsan {

class Assemblies : public CommandLine {
 protected:
  // The SDK of the tests' other managed hosts, unless there is one already.
  static void SetUpTestSuite() {
    if (run_dotnet("dotnet", {"--list-sdks"}).output.find("10.0.") != std::string::npos) return;
    const CommandResult setup = run_command(
        {"/usr/bin/env", "sh", "-c",
         R"(mkdir -p "$1" && flock "$1/lock" "$0/ci/setup" "$0/regress/hosts/dotnet/environment.yml" "$1/sdk")",
         BINDSAN_ROOT, fs::path(BINDSAN_HOSTS) / "dotnet"});
    ASSERT_EQ(setup.exit_code, 0) << setup.errors;
    setenv("PATH",
           (BINDSAN_HOSTS "/dotnet/sdk/lib/dotnet:" + std::string(std::getenv("PATH"))).c_str(), 1);
  }

  static fs::path compile(std::vector<fs::path> sources, const char* name,
                          std::vector<fs::path> references = {}, bool is_program = false) {
    return compiled({.sources = std::move(sources),
                     .name = name,
                     .framework = newest_framework("dotnet"),
                     .is_program = is_program,
                     .references = std::move(references)},
                    "dotnet");
  }

  CommandResult replay(const Arguments& target, std::string_view program) const {
    return bindsan(Arguments{"replay", "--out", out, saved("program.bsan", program)} + target);
  }

  // Of the last command. Null if there is none.
  json finding_in(std::string_view function) const {
    const json all = report();
    for (const json& finding : all["findings"]) {
      if (finding.at("function") == function) return finding;
    }
    return {};
  }

  fs::path attachment(const json& finding, const char* field) const {
    return latest_report(out).parent_path() / finding.at(field).get<std::string>();
  }

  // Compiles a finding's program, and runs it in plain .NET beside `files`.
  CommandResult run_reproducer(const json& finding, const fs::path& assembly,
                               const std::vector<fs::path>& files) const {
    const fs::path program =
        compile({attachment(finding, "host_reproducer")}, "Reproducer", {assembly}, true);
    const TemporaryFolder place;
    fs::copy(program.parent_path(), place.path());
    for (const fs::path& file : files) {
      // .NET looks for a library beside the real file of the assembly that imports it.
      const fs::path copy = place.path() / file.filename();
      file == assembly ? fs::copy(file, copy) : fs::create_symlink(file, copy);
    }
    // The system's may be older than the library needs.
    return run_command({"/usr/bin/env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
                        "LD_PRELOAD=" + (toolchain_folder() / "lib/libstdc++.so.6").string(),
                        "dotnet", "exec", place.path() / program.filename()});
  }
};

}  // namespace bindsan
