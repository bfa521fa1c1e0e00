#include "harness/scan/plugin_build.h"

#include <fmt/std.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// In one step, since another run may be building the same.
void compile(std::vector<std::string> arguments, const fs::path& library) {
  constexpr size_t kShown = 2000;
  std::error_code error;
  if (fs::create_directories(library.parent_path(), error); error) {
    throw InputError("{}: cannot write to the cache: {}", library.parent_path().string(),
                     error.message());
  }
  const std::string partial = fmt::format("{}.{}", library.string(), getpid());
  arguments.insert(arguments.begin(), {toolchain_folder() / "bin/clang++", "-std=c++20", "-shared",
                                       "-fPIC", "-O1", "-w", "-fuse-ld=lld", "-o", partial});
  const CommandResult result = run_command(arguments);
  if (result.exit_code != 0)
    throw InputError("cannot build {}: {}", library.string(), result.errors.substr(0, kShown));
  fs::rename(partial, library);
}

bool is_python_data(std::string_view name) {
  return name.starts_with("PyExc_") || name.ends_with("Struct") || name.ends_with("_Type") ||
         name == "_Py_EllipsisObject" || name == "_PyRuntime";
}

}  // namespace

fs::path build_plugins(const std::vector<std::string>& names, const fs::path& libtorch_folder,
                       const fs::path& include_folder, const std::string& version) {
  const fs::path sources = data_folder() / "runtime";
  const fs::path core = libtorch_folder / "libtorch_cpu.so";
  uint64_t key = hash_text(fmt::format("{} {} {} {}", core, include_folder, fs::file_size(core),
                                       fs::last_write_time(core).time_since_epoch().count()));
  for (const char* extension : {".h", ".cc"}) {
    for (const fs::path& file : list_files(sources, extension))
      key = hash_pair(key, hash_text(read_file(file)));
  }
  const fs::path folder = cache_folder() / fmt::format("libtorch-{}-{:016x}", version, key);
  std::vector<std::future<void>> builds;
  for (const std::string& name : names) {
    const fs::path plugin = folder / own_library(name).filename();
    if (fs::exists(plugin)) continue;
    if (builds.empty()) {
      fmt::print(stderr, "bindsan: building its plug-in for libtorch {}, which it does once\n",
                 version);
    }
    // With -I, these headers come before those of the toolchain's own libtorch.
    std::vector<std::string> arguments = {
        "-fclang-abi-compat=17",
        "-fno-omit-frame-pointer",
        "-I" + data_folder().parent_path().string(),
        "-I" + include_folder.string(),
        "-I" + (include_folder / "torch/csrc/api/include").string(),
        core,
        libtorch_folder / "libc10.so"};
    arguments.push_back(sources / (name + "_plugin.cc"));
    if (name == "libtorch") arguments.push_back(sources / "libtorch_stand_in.cc");
    builds.push_back(std::async(std::launch::async, compile, arguments, plugin));
  }
  for (std::future<void>& build : builds) build.get();
  return folder;
}

fs::path build_python_stubs(const std::set<std::string>& symbols) {
  std::string source = R"(#include <stdexcept>
[[noreturn]] static void refuse() {
  throw std::runtime_error("it needs a Python interpreter, and bindsan has none");
}
extern "C" {
)";
  for (const std::string& name : symbols) {
    if (!std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }))
      continue;
    if (is_python_data(name)) {
      source += fmt::format("long {}[128];\n", name);
    } else if (name == "Py_IsInitialized" || name == "PyGILState_Check") {
      source += fmt::format("int {}() {{ return 0; }}\n", name);  // Careful code asks these first.
    } else {
      source += fmt::format("void {}() {{ refuse(); }}\n", name);
    }
  }
  source += "}\n";
  const fs::path library =
      cache_folder() / fmt::format("libbindsan-python-{:016x}.so", hash_text(source));
  if (!fs::exists(library)) {
    const TemporaryFolder folder;
    write_file(folder.path() / "stubs.cc", source);
    compile({folder.path() / "stubs.cc"}, library);
  }
  return library;
}

}  // namespace bindsan
