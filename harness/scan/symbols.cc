#include "harness/scan/symbols.h"

#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan {

std::string dynamic_symbols(const fs::path& library) {
  CommandResult nm = run_command(
      {toolchain_folder() / "bin/llvm-nm", "--dynamic", "--portability", "--no-sort", library});
  if (nm.exit_code != 0 || nm.output.empty()) {
    throw InputError("{}: not a shared library", library.string());
  }
  return std::move(nm.output);
}

std::string sanitizer_problem(const fs::path& library, std::string_view symbols) {
  const auto has = [&](const char* text) { return symbols.find(text) != std::string_view::npos; };
  if (has("__msan_init ") || has("__hwasan_init ")) {
    return "is built with MemorySanitizer or HWAddressSanitizer; use -fsanitize=address, or none";
  }
  const auto needed_libraries = [&] {
    return run_command({toolchain_folder() / "bin/llvm-readobj", "--needed-libs", library}).output;
  };
  if (has("san_init T") ||
      (has("san_init U") &&
       mentions_any(needed_libraries(), {"libasan.", "libtsan.", "libclang_rt."}))) {
    return "links a sanitizer runtime of its own, which cannot share a process with bindsan's. "
           "Give -fsanitize only when compiling, and not when linking";
  }
  return "";
}

std::vector<std::string> exported_functions(std::string_view symbols) {
  std::vector<std::string> names;
  for (const std::string_view line : split(symbols, '\n')) {
    const std::string_view type = line.substr(line.find(' ') + 1, 1);
    if (type == "T" || type == "W" || type == "i")
      names.emplace_back(line.substr(0, line.find_first_of("@ ")));
  }
  return names;
}

}  // namespace bindsan
