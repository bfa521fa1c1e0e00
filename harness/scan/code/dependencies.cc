#include "harness/scan/code/dependencies.h"

#include <algorithm>
#include <optional>

#include "harness/scan/code/elf_reader.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

struct Dependency {
  std::string name;
  fs::path file;  // Empty if it is not found. The host may load it by its own means.
};

std::optional<std::vector<Dependency>> dependencies_of(const fs::path& library) {
  constexpr std::string_view kArrow = " => ";
  const CommandResult trace = run_command({"/usr/bin/env", "LD_TRACE_LOADED_OBJECTS=1",
                                           "/lib64/ld-linux-x86-64.so.2", fs::absolute(library)});
  if (trace.exit_code != 0) return std::nullopt;
  std::vector<Dependency> dependencies;
  for (std::string_view line : split(trace.output, '\n')) {
    line = trim(line.substr(0, line.rfind(" (0x")));
    // One that is needed by its path has no arrow.
    const size_t arrow = line.find(kArrow);
    const std::string_view file =
        arrow == std::string_view::npos ? line : line.substr(arrow + kArrow.size());
    dependencies.push_back({.name = std::string(line.substr(0, arrow)),
                            .file = file.find('/') == std::string_view::npos ? "" : file});
  }
  return dependencies;
}

bool is_same(const Dependency& a, const Dependency& b) {
  if (a.file.empty() || b.file.empty()) return a.file == b.file && a.name == b.name;
  return fs::equivalent(a.file, b.file) || hash_loaded_bytes(a.file) == hash_loaded_bytes(b.file);
}

}  // namespace

bool load_the_same(const fs::path& library, const fs::path& base) {
  const auto ours = dependencies_of(library);
  const auto theirs = dependencies_of(base);
  return ours && theirs && std::ranges::equal(*ours, *theirs, is_same);
}

}  // namespace bindsan
