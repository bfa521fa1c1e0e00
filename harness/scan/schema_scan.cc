#include "harness/scan/schema_scan.h"

#include "harness/scan/libtorch.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"

namespace bindsan {

std::string list_operators(const Target& target, const fs::path& libtorch_folder) {
  std::vector<std::string> steps = {libtorch_folder / "libtorch_cpu.so",
                                    plugin_file(target.loading, "operators", target.library)};
  if (!target.loading.is_runtime_itself) steps.emplace_back("bindsan_note_operators");
  steps.insert(steps.end(), {target.library, "bindsan_list_operators"});
  return ask_worker(target, steps);
}

Target scan_operators(const TargetOptions& options, const fs::path& libtorch_folder) {
  if (!options.implementation.empty())
    throw InputError("--source is for inferring a profile, and operators need none");
  Target target{.library = fs::absolute(options.library),
                .profile = read_profile("operators"),
                .selection = options.selection,
                .device = options.device};
  for (ProfileSource& source : read_profile(options.profile))
    target.profile.push_back(std::move(source));
  const fs::path name = options.library.filename();
  const bool is_libtorch = name == "libtorch_cpu.so" || name == "libtorch.so";
  if (is_libtorch) {
    // Its kernels lie in the first, and the second brings those for CUDA.
    target.library = libtorch_folder / "libtorch_cpu.so";
  } else {
    const std::string symbols = dynamic_symbols(target.library);
    target.needs_thread_sanitizer = symbols.find("__tsan_init U") != std::string::npos;
    if (const std::string problem = sanitizer_problem(target.library, symbols); !problem.empty())
      throw InputError("{}: {}", target.library, problem);
  }
  prepare_loading(target, libtorch_folder, options.sources.include_folders,
                  {"libtorch", "operators"});
  target.loading.is_runtime_itself = is_libtorch;
  if (is_gpu(target.device) && fs::exists(libtorch_folder / "libtorch.so"))
    target.loading.preloads.push_back(libtorch_folder / "libtorch.so");

  target.schemas = list_operators(target, libtorch_folder);
  if (target.schemas.find("\noperator\t") == std::string::npos) {
    throw InputError(
        "{}: registers no PyTorch operator; for a C API, give its header with --header FILE",
        target.library);
  }
  return target;
}

}  // namespace bindsan
