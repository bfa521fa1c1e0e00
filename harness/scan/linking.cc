#include "harness/scan/linking.h"

#include "harness/support/error.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan {

Linkage link_library(const fs::path& library, bool binds_symbols) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  constexpr std::string_view kArrow = " => ";
  Linkage linkage{.library = fs::absolute(library)};
  // As `ldd -r` does: the loader relocates the library and runs none of its constructors.
  const CommandResult trace =
      run_command({"/usr/bin/env", "LD_TRACE_LOADED_OBJECTS=1",
                   binds_symbols ? "LD_WARN=1" : "LD_WARN=", "LD_BIND_NOW=1",
                   "/lib64/ld-linux-x86-64.so.2", linkage.library});
  if (trace.exit_code != 0 && trace.output.empty())
    throw InputError("{}: cannot be loaded: {}", library.string(), trim(trace.errors));
  const std::string text = trace.output + trace.errors;
  const std::string own = "(" + linkage.library.string() + ")";
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    const size_t arrow = line.find(kArrow);
    if (line.starts_with(kUndefined) && line.ends_with(own)) {
      line.remove_prefix(kUndefined.size());
      linkage.undefined_symbols.emplace_back(line.substr(0, line.find_first_of(",\t")));
    } else if (line.ends_with("=> not found")) {
      linkage.not_found.emplace_back(line.substr(0, arrow));
    } else if (line.find(" (0x") != std::string_view::npos &&
               line.find('/') != std::string_view::npos) {
      // One that is needed by its path has no arrow.
      if (arrow != std::string_view::npos) line.remove_prefix(arrow + kArrow.size());
      linkage.dependencies.emplace_back(line.substr(0, line.rfind(" (")));
    } else if (line.find(": version `") != std::string_view::npos) {
      linkage.missing_versions.emplace_back(line.substr(line.find(": ") + 2));
    }
  }
  return linkage;
}

}  // namespace bindsan
