#include "harness/scan/scan.h"

#include <fmt/ranges.h>
#include <fmt/std.h>

#include <algorithm>
#include <unordered_set>

#include "harness/infer/inference.h"
#include "harness/scan/linking.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr size_t kLargestHeader = size_t{64} << 20;

// One line for each file, which changes when the file does.
std::string stamps(const std::vector<std::string>& files) {
  std::string text;
  for (const std::string& file : files) {
    std::error_code missing;
    text +=
        fmt::format("{} {}\t{}\n", fs::last_write_time(file, missing).time_since_epoch().count(),
                    fs::file_size(file, missing), file);
  }
  return text;
}

// Headers that include libtorch take seconds to parse, so the result is kept until one of the
// files read, or this program, changes.
std::vector<Declaration> cached_declarations(const HeaderSet& set) {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  const uint64_t key =
      hash_text(fmt::format("{}{}{}{}", program, set.headers, set.include_folders, set.defines));
  const fs::path stamp_file = cache_folder() / fmt::format("{:016x}.stamps", key);
  const fs::path target_file = cache_folder() / fmt::format("{:016x}.target", key);
  try {
    const std::string recorded = read_file(stamp_file);
    std::vector<std::string> files;
    for (const std::string_view line : split(trim(recorded), '\n')) {
      files.emplace_back(line.substr(line.find('\t') + 1));
    }
    if (!files.empty() && stamps(files) == recorded) return load_target(target_file).declarations;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): no entry, or a damaged one.
  }

  ScannedHeaders scanned = scan_headers(set);
  scanned.files.push_back(program);
  try {
    save_target({.declarations = scanned.declarations}, target_file);
    write_file(stamp_file, stamps(scanned.files));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a read-only cache only costs time.
  }
  return std::move(scanned.declarations);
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
  if (options.sources.headers.empty()) throw InputError("no header: give one with --header FILE");
  if (options.library.empty()) throw InputError("no library: give one with --lib FILE");
}

}  // namespace

Target scan_target(TargetOptions options) {
  Target target{.profile = read_profile(options.profile)};
  complete_from_profile(target, options);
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
  if (target.profile.empty()) {
    target.profile =
        infer_profile(target, {.uses_libtorch = symbols.find("\n_ZN3c10") != std::string::npos,
                               .runs_trials = options.may_call});
  }
  target.selection = options.selection;
  target.device = options.device;
  return target;
}

}  // namespace bindsan
