#include "fuzz/parsers/target.h"
#include "harness/check/host_import.h"

void bindsan::parse_input(std::string_view text) {
  static const TemporaryFolder folder;
  const auto has = [&](const char* word) { return text.find(word) != std::string_view::npos; };
  const auto read_as = [&](const char* name, auto read_imports) {
    write_file(folder.path() / name, text);
    read_imports({folder.path() / name});
  };
  if (has("ctypes")) return read_as("host.py", read_python_imports);
  if (has("bind(")) return read_as("host.f90", read_fortran_imports);
  if (has("fn ")) return read_as("host.rs", read_rust_imports);
  read_as("host.cs", read_csharp_imports);
}
