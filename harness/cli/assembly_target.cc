#include "harness/cli/assembly_target.h"

#include "harness/scan/assembly_scan.h"
#include "harness/scan/libtorch.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/watch/packaged.h"

namespace bindsan {
namespace {

Target without_header(const TargetOptions& options) {
  if (options.library.empty()) throw InputError("no library: give one with --lib FILE");
  require_file(options.library, "library");
  std::string reason = "no header is given";
  try {
    for (const watch::PackagedBinding& binding : watch::packaged_bindings()) {
      if (binding.is_in(options.library)) return binding.scan(options.library);
    }
  } catch (const InputError& error) {
    reason = error.what();
  }
  fmt::print(stderr, "bindsan: warning: handles and native errors are not checked, since {}\n",
             printable(reason));
  const std::string symbols = dynamic_symbols(options.library);
  return {.library = fs::absolute(options.library),
          .profile = read_profile(libtorch_folder_of(options.library) ? "libtorch" : ""),
          .needs_thread_sanitizer = symbols.find("__tsan_init U") != std::string::npos,
          .sanitizer_problem = sanitizer_problem(options.library, symbols)};
}

}  // namespace

Target assembly_target(const TargetOptions& options, const fs::path& assembly) {
  require_file(assembly, "assembly");
  const std::vector<ProfileSource> profile = read_profile(options.profile);
  const bool has_header =
      !options.sources.headers.empty() || parse_profile(profile).general.find("headers") != nullptr;
  Target target = has_header ? scan_target(options) : without_header(options);
  target.selection = options.selection;
  target.device = options.device;
  target.assembly_profile = target.profile;
  if (!has_header)
    target.assembly_profile.insert(target.assembly_profile.end(), profile.begin(), profile.end());
  add_assembly(target, assembly);
  if (const std::optional<fs::path> libtorch =
          has_header ? std::nullopt : libtorch_folder_of(target.library))
    prepare_loading(target, *libtorch, options.sources.include_folders, {"libtorch"});
  return target;
}

}  // namespace bindsan
