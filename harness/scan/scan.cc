#include "harness/scan/scan.h"

#include <fmt/ranges.h>
#include <fmt/std.h>

#include <algorithm>
#include <unordered_set>

#include "harness/api/helpers.h"
#include "harness/infer/inference.h"
#include "harness/scan/cache_entry.h"
#include "harness/scan/libtorch.h"
#include "harness/scan/linking.h"
#include "harness/scan/schema_scan.h"
#include "harness/scan/source/source_scan.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr size_t kLargestHeader = size_t{64} << 20;

std::vector<Declaration> cached_declarations(const HeaderSet& set) {
  const CacheEntry entry(fmt::format("{}{}", set.headers, set.flags()));
  Target target;
  if (!entry.load([&](const fs::path& path) { target = load_target(path); })) {
    ScannedHeaders scanned = scan_headers(set);
    target.declarations = std::move(scanned.declarations);
    entry.save(scanned.files, [&](const fs::path& path) { save_target(target, path); });
  }
  return std::move(target.declarations);
}

Implementation read_implementation(const TargetOptions& options, const Target& target) {
  if (options.implementation.empty()) return {};
  ScannedSources scanned = scan_sources(options.implementation, options.sources);
  for (const std::string& warning : scanned.warnings) {
    fmt::print(stderr, "bindsan: warning: {}\n", printable(warning));
  }
  const auto is_defined = [&](const Declaration& function) {
    return function.is_exported && scanned.implementation.functions.contains(function.name);
  };
  const size_t defined = std::ranges::count_if(target.declarations, is_defined);
  const size_t exported = std::ranges::count_if(target.declarations, &Declaration::is_exported);
  if (defined == 0) {
    throw InputError("{}: defines none of the functions that {} declares",
                     options.implementation.front(), target.headers.front());
  }
  if (defined < exported) {
    fmt::print(stderr, "bindsan: warning: the source defines only {} of {}\n", grouped(defined),
               counted(exported, "function"));
  }
  return std::move(scanned.implementation);
}

// Returns the symbols that the library needs, and those that it has, as one text.
std::string mark_exports(const fs::path& library, std::vector<Declaration>& declarations) {
  std::string symbols = dynamic_symbols(library);
  const std::vector<std::string> functions = exported_functions(symbols);
  const std::unordered_set<std::string_view> exports(functions.begin(), functions.end());
  for (Declaration& declaration : declarations) {
    declaration.is_exported = declaration.table.empty() && exports.contains(declaration.name);
  }
  return symbols;
}

// One API may be split over lib{name}-cpu and the lib{name}-base that it loads. A host finds the
// functions of both through the first.
void mark_exports_of_siblings(const fs::path& library, std::vector<Declaration>& declarations) {
  const auto is_missing = [](const Declaration& declaration) {
    return declaration.in_named_header && declaration.has_c_linkage && !declaration.is_exported;
  };
  const auto family_of = [](const fs::path& file) {
    const std::string name = file.filename();
    return name.substr(0, name.find_first_of("-_.", std::string_view("lib_").size()));
  };
  if (std::ranges::none_of(declarations, is_missing)) return;
  for (const fs::path& sibling : link_library(library).dependencies) {
    if (family_of(sibling) != family_of(library)) continue;
    const std::vector<std::string> functions = exported_functions(dynamic_symbols(sibling));
    for (Declaration& declaration : declarations) {
      if (is_missing(declaration))
        declaration.is_exported = std::ranges::count(functions, declaration.name) > 0;
    }
  }
}

// A profile names its own headers and library relative to itself or to the toolchain.
fs::path locate(const std::string& name, const Target& target, const char* toolchain_subfolder) {
  const fs::path beside_profile = fs::path(target.profile.back().name).parent_path() / name;
  return fs::exists(beside_profile) ? beside_profile
                                    : toolchain_folder() / toolchain_subfolder / name;
}

void complete_from_profile(const Target& target, TargetOptions& options) {
  const Settings general = parse_profile(target.profile).general;
  if (options.sources.headers.empty()) {
    for (const std::string& header : general.texts("headers")) {
      options.sources.headers.push_back(locate(header, target, "include"));
    }
  }
  if (options.library.empty() && general.find("library") != nullptr) {
    options.library = locate(general.text("library"), target, "lib");
  }
}

void add_helpers(Target& target) {
  const Profile profile = parse_profile(target.profile);
  if (std::ranges::none_of(profile.handles,
                           [](const auto& type) { return type.settings.flag("helper"); }))
    return;
  const fs::path header = helpers_file(profile.general.text("runtime"), ".h");
  require_file(header, "header of helpers");
  for (Declaration& helper : cached_declarations({.headers = {header}})) {
    helper.table = kHelperTable;
    helper.is_exported = true;
    target.declarations.push_back(std::move(helper));
  }
}

// What goes wrong here matters only to a command that comes to start a worker.
void fit_plugin_to_libtorch(const TargetOptions& options, Target& target) {
  if (!target.profile.empty() &&
      parse_profile(target.profile).general.text("runtime") != "libtorch")
    return;
  try {
    if (const std::optional<fs::path> folder = libtorch_folder_of(target.library))
      prepare_loading(target, *folder, options.sources.include_folders, {"libtorch"});
  } catch (const InputError& error) {
    target.sanitizer_problem = error.what();
  }
}

}  // namespace

Target scan_target(TargetOptions options) {
  if (!options.profile.empty() && !options.implementation.empty()) {
    throw InputError("--source is for inferring a profile, so it cannot be used with --profile");
  }
  Target target{.profile = read_profile(options.profile)};
  complete_from_profile(target, options);
  const bool runs_programs = options.may_call && options.runs_programs;
  if (options.sources.headers.empty() && !options.library.empty() && runs_programs) {
    require_file(options.library, "library");
    if (const std::optional<fs::path> folder = libtorch_folder_of(options.library))
      return scan_operators(options, *folder);
  }
  if (options.sources.headers.empty()) throw InputError("no header: give one with --header FILE");
  if (options.library.empty()) throw InputError("no library: give one with --lib FILE");
  for (fs::path& header : options.sources.headers) {
    require_file(header, "header", kLargestHeader);
    header = fs::canonical(header);
    target.headers.push_back(header);
  }
  for (fs::path& folder : options.sources.include_folders) folder = fs::absolute(folder);
  require_file(options.library, "library");
  target.library = fs::absolute(options.library);

  target.declarations = cached_declarations(options.sources);
  const std::string first_header = options.sources.headers.front();
  if (target.declarations.empty()) throw InputError("{}: declares no functions", first_header);
  const std::string symbols = mark_exports(target.library, target.declarations);
  if (std::ranges::none_of(target.declarations, &Declaration::is_exported)) {
    throw InputError("{}: exports none of the functions that {} declares", target.library,
                     first_header);
  }
  mark_exports_of_siblings(target.library, target.declarations);
  target.sanitizer_problem = sanitizer_problem(target.library, symbols);
  target.needs_thread_sanitizer = symbols.find("__tsan_init U") != std::string::npos;
  if (runs_programs && target.sanitizer_problem.empty()) fit_plugin_to_libtorch(options, target);
  if (runs_programs) add_helpers(target);
  if (target.profile.empty()) {
    target.profile =
        infer_profile(target, {.symbols = symbols,
                               .runs_trials = options.may_call,
                               .implementation = read_implementation(options, target)});
  }
  target.selection = options.selection;
  target.device = options.device;
  return target;
}

}  // namespace bindsan
