#include "harness/api/api_builder.h"
#include "harness/support/error.h"

namespace bindsan {

void apply_general_settings(const Settings& general, Api& api) {
  api.runtime = general.text("runtime") == "none" ? "" : general.text("runtime");
  api.trusts_files = general.flag("trusted_files");
  api.has_imports = !general.list("imports").empty();
  api.kernel_prefixes = general.texts("kernels");
  api.cycle_prefixes = general.texts("cycles");
  api.runtime_headers = general.texts("runtime_headers");
  api.files = {.name = "file", .codes = {{"missing"}, {"empty"}, {"garbage"}}};
  for (const std::string& file : general.texts("files")) {
    // Each is deleted and written anew, in the scratch folder.
    if (file.empty() || file.starts_with('.') || file.find('/') != std::string::npos) {
      throw InputError(
          "{}: '{}' is a path, and 'files' takes only the names of the runtime's samples",
          general.find("files")->origin, file);
    }
    api.files.codes.push_back({file});
  }
}

}  // namespace bindsan
