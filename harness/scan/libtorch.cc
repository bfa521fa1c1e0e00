#include "harness/scan/libtorch.h"

#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <set>

#include "harness/scan/libtorch_version.h"
#include "harness/scan/linking.h"
#include "harness/scan/plugin_build.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/support/text.h"
#include "harness/worker/inspection.h"

namespace bindsan {
namespace {

constexpr const char* kCore = "libtorch_cpu.so";
constexpr const char* kPythonLayer = "libtorch_python.so";

// Any other library of libtorch needs one of these.
bool is_libtorch(std::string_view name) {
  return name == kCore || name == "libtorch.so" || name == "libc10.so" || name == kPythonLayer;
}

// The symbols of the interpreter that the file needs.
void add_python_symbols(const fs::path& file, std::set<std::string>& names) {
  const std::string symbols = dynamic_symbols(file);
  for (const std::string_view line : split(symbols, '\n')) {
    const std::string_view name = line.substr(0, line.find(' '));
    if ((name.starts_with("Py") || name.starts_with("_Py")) &&
        line.substr(name.size()).starts_with(" U"))
      names.emplace(name);
  }
}

// An extension counts on `import torch` to have loaded libtorch, and on Python for its own symbols.
std::vector<std::string> preloads_for(const fs::path& library, const fs::path& folder) {
  const Linkage linkage = link_library(library, /*binds_symbols=*/false);
  std::vector<std::string> preloads;
  std::set<std::string> python_symbols;
  if (library.filename() != kCore) add_python_symbols(library, python_symbols);
  const auto add = [&](const fs::path& file) {
    if (!fs::exists(file)) return;
    if (file.filename() == kPythonLayer) add_python_symbols(file, python_symbols);
    // By its real path, since it finds its own dependencies from there.
    preloads.push_back(fs::canonical(file));
  };
  for (const fs::path& file : linkage.dependencies) {
    if (file.filename() == kPythonLayer) add(file);
  }
  for (const std::string& name : linkage.not_found) add(folder / name);
  if (!preloads.empty()) preloads.insert(preloads.begin(), folder / kCore);
  if (!python_symbols.empty())
    preloads.insert(preloads.begin(), build_python_stubs(python_symbols));
  return preloads;
}

// Such as "2.10", from the library itself.
std::string version_in(const fs::path& folder, const Target& target) {
  constexpr int kMajorShift = 56;
  constexpr int kMinorShift = 48;
  const uint64_t version =
      std::stoull(ask_worker(target, {folder / kCore, "#aoti_torch_abi_version"}));
  return fmt::format("{}.{}", version >> kMajorShift, static_cast<uint8_t>(version >> kMinorShift));
}

}  // namespace

std::optional<fs::path> libtorch_folder_of(const fs::path& library) {
  if (library.filename() == kCore) return fs::canonical(library).parent_path();
  const Linkage linkage = link_library(library, /*binds_symbols=*/false);
  for (const fs::path& dependency : linkage.dependencies) {
    if (dependency.filename() == kCore) return fs::canonical(dependency).parent_path();
  }
  if (std::ranges::none_of(linkage.not_found, is_libtorch)) return std::nullopt;
  // A package of Python lies beside the package torch.
  for (fs::path above = fs::canonical(library); above.has_relative_path();) {
    above = above.parent_path();
    if (fs::exists(above / "torch/lib" / kCore))
      return fs::canonical(above / "torch/lib" / kCore).parent_path();
  }
  throw InputError(
      "the library needs libtorch, which the loader does not find; add the folder of {} to "
      "LD_LIBRARY_PATH",
      kCore);
}

void prepare_loading(Target& target, const fs::path& libtorch_folder,
                     const std::vector<fs::path>& include_folders,
                     const std::vector<std::string>& plugins) {
  target.loading.preloads = preloads_for(target.library, libtorch_folder);
  const auto lies_beside = [&](const std::string& name) {
    return runtime_plugin(name, target.library) != own_library(name);
  };
  if (std::ranges::all_of(plugins, lies_beside)) return;
  std::optional<Libtorch> headers =
      libtorch_with_headers_in(libtorch_folder.parent_path() / "include");
  const std::string version = headers ? headers->version : version_in(libtorch_folder, target);
  const std::optional<Libtorch> own = libtorch_with_headers_in(toolchain_folder() / "include");
  if (own && own->version == version) return;
  fs::path include = headers ? headers->prefix / "include" : "";
  for (const fs::path& folder : include_folders) {
    const std::optional<Libtorch> given = libtorch_with_headers_in(folder);
    if (include.empty() && given && given->version == version) include = fs::absolute(folder);
  }
  if (include.empty()) {
    throw InputError(
        "the library loads libtorch {0} from {1}, which has no headers, and bindsan needs them to "
        "build its "
        "plug-in. Give -I FOLDER, where FOLDER is the one with ATen, c10 and torch in it, of any "
        "libtorch {0}: torch/include in the wheel torch=={0}.*, or include in conda-forge's "
        "libtorch={0}",
        version, libtorch_folder.string());
  }
  target.loading.plugin_folder = build_plugins(plugins, libtorch_folder, include, version);
}

std::string ask_worker(const Target& target, const std::vector<std::string>& steps) {
  const TemporaryFolder scratch;
  const std::string folder = scratch.path();
  const Descriptor words = make_memory_file();
  Command command{
      .arguments = {worker_executable(target.needs_thread_sanitizer ? "thread" : "address"), folder,
                    "inspect"},
      .environment = {"ASAN_OPTIONS=symbolize=0", "TMPDIR=" + folder, "HOME=" + folder},
      .descriptors = {-1, -1, words.number()}};
  for (const auto* more : {&target.loading.preloads, &steps})
    command.arguments.insert(command.arguments.end(), more->begin(), more->end());
  const int status = Process(command).wait();
  const fs::path answer = scratch.path() / kAnswerFile;
  if (!fs::exists(answer)) {
    const bool hangs = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    throw InputError("{}: {} {}", target.library,
                     hangs ? "loading it hangs" : "the process ends while it loads:",
                     trim(read_descriptor(words.number(), 400)));
  }
  if (status != 0) throw InputError("{}", read_file(answer));
  return read_file(answer);
}

}  // namespace bindsan
