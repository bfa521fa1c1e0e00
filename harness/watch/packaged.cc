#include "harness/watch/packaged.h"

#include "harness/scan/scan.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/watch/signatures.h"

namespace bindsan::watch {

bool PackagedBinding::is_in(const fs::path& file) const {
  return file.filename().string().starts_with(library);
}

Target PackagedBinding::scan(const fs::path& file) const {
  TargetOptions options{.library = file, .profile = profile, .runs_programs = false};
  if (!fs::exists(signatures())) return scan_target(options);
  require_file(file, "library");
  const std::string table = read_file(signatures());
  // A wrong signature would have us follow a number as a pointer.
  if (table.find(exports_line(exported_functions(dynamic_symbols(file)))) == std::string::npos) {
    throw InputError(
        "{}: is not of the version that {} describes; give its headers with --header FILE, and "
        "--profile {}",
        file.string(), signatures().string(), profile.stem().string());
  }
  const fs::path header = cache_folder() / fmt::format("signatures-{:016x}", hash_text(table)) /
                          profile.filename().replace_extension(".h");
  if (!fs::exists(header)) write_file(header, header_from_signatures(table));
  options.sources.headers = {header};
  return scan_target(options);
}

std::vector<PackagedBinding> packaged_bindings() {
  std::vector<PackagedBinding> bindings;
  for (const fs::path& file : list_files(data_folder() / "profiles/packaged", ".toml"))
    bindings.push_back({file, parse_profile(read_profile(file)).general.text("library")});
  return bindings;
}

}  // namespace bindsan::watch
