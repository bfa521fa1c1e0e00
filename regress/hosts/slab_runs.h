// For the tests on the hosts of slab.h.
#pragma once

#include <fmt/format.h>

#include "harness/support/text.h"
#include "regress/hosts/dotnet_host.h"

namespace bindsan {

constexpr const char* kSlab = BINDSAN_HOSTS "/libslab.so";

inline Arguments slab(const Arguments& options = {}) {
  return Arguments{"--profile", BINDSAN_HOST_SOURCES "/slab.toml", "--lib", kSlab} + options;
}

inline Arguments dotnet_slab_host(const std::string& scenario) {
  return dotnet_host("dotnet_slab/SlabHost.csproj", "Release") + Arguments{kSlab, scenario};
}

// The comment that ends the line which a finding or a line of the memory profile names.
inline std::string mark_of(const nlohmann::json& placed) {
  const std::string line = source_line(placed.at("file").get<std::string>(), placed.at("line"));
  return line.substr(line.rfind(' ') + 1);
}

// "MARK BYTES/COUNT" for each finding.
inline std::vector<std::string> leaks_of(const WatchedRun& run) {
  std::vector<std::string> leaks;
  for (const nlohmann::json& finding : run.report.at("findings")) {
    leaks.push_back(fmt::format("{} {}/{}", mark_of(finding), finding.at("bytes").get<int>(),
                                finding.at("count").get<int>()));
  }
  return leaks;
}

}  // namespace bindsan
