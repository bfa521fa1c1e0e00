#include "harness/watch/signatures.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace bindsan::watch {

std::string header_from_signatures(std::string_view table) {
  std::string header;
  std::string_view signature;
  for (std::string_view line : split(table, '\n')) {
    if (const size_t end = line.find("):"); end != std::string_view::npos) {
      signature = line.substr(0, end + 1);
      line.remove_prefix(end + 2);
    } else if (!line.starts_with(' ') || signature.empty()) {
      header += fmt::format("{}\n", line);
      continue;
    }
    const size_t gap = signature.find(" (");
    for (const std::string_view name : split(line, ' ')) {
      if (!name.empty()) {
        header +=
            fmt::format("{} {}{};\n", signature.substr(0, gap), name, signature.substr(gap + 1));
      }
    }
  }
  return fmt::format("extern \"C\" {{\n{}}}\n", header);
}

std::string exports_line(std::vector<std::string> exports) {
  // The compiler decides on those of C++.
  std::erase_if(exports, [](const std::string& name) { return name.starts_with('_'); });
  std::ranges::sort(exports);
  return fmt::format("// For a library with {} whose names hash to {:016x}.\n",
                     counted(exports.size(), "C function"),
                     hash_text(fmt::to_string(fmt::join(exports, " "))));
}

}  // namespace bindsan::watch
