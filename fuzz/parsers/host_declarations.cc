#include "fuzz/parsers/target.h"
#include "harness/check/host_import.h"

void bindsan::parse_input(std::string_view text) {
  static const TemporaryFolder folder;
  const bool is_rust = text.find("fn ") != std::string_view::npos;
  const fs::path file = folder.path() / (is_rust ? "host.rs" : "host.cs");
  write_file(file, text);
  (is_rust ? read_rust_imports : read_csharp_imports)({file});
}
