#include "harness/campaign/base_library.h"

#include <algorithm>

#include "harness/scan/assembly_scan.h"
#include "harness/scan/code_changes.h"
#include "harness/scan/libtorch.h"
#include "harness/scan/schema_scan.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

Target with_library(Target target, const fs::path& library) {
  require_file(library, "base library");
  const std::string symbols = dynamic_symbols(library);
  const std::string todays_symbols = dynamic_symbols(target.library);
  // Otherwise a fault that only one of them can show would pass for a change.
  for (const char* start : {"__asan_init ", "__tsan_init "}) {
    if ((symbols.find(start) == std::string::npos) !=
        (todays_symbols.find(start) == std::string::npos)) {
      throw InputError("{}: is built with other sanitizers than {}", library.string(),
                       target.library);
    }
  }
  target.library = fs::absolute(library);
  target.sanitizer_problem = sanitizer_problem(library, symbols);
  return target;
}

Target older_build(const Target& today, const fs::path& file) {
  if (today.members.empty() || file.extension() != ".dll") return with_library(today, file);
  Target older = with_base_assembly(today, file);
  const fs::path library = std::exchange(older.library, today.library);
  return with_library(std::move(older), library);
}

// For functions that are no exports, so that it is not known which of them a change reaches.
Changes unaimed_changes(const Api& api, bool is_identical,
                        const std::function<bool(const Function&)>& is_in_base) {
  Changes changes{.is_identical = is_identical, .affects_all = !is_identical};
  for (const Function& function : api.functions) {
    const bool is_added = function.builtin == Builtin::None && !is_in_base(function);
    changes.functions.push_back(is_added ? Change::Added : Change::None);
  }
  return changes;
}

// Never identical, since the change may lie in any assembly that this one depends on.
Changes changes_in_assembly(const Api& base) {
  const std::set<std::string> keys = member_keys(base.loading.assembly);
  return unaimed_changes(base, /*is_identical=*/false,
                         [&](const Function& member) { return keys.contains(member.managed.key); });
}

Changes changes_in_operators(const Target& today, const PreparedTarget& base) {
  const std::optional<fs::path> libtorch = libtorch_folder_of(today.library);
  if (today.loading.is_runtime_itself || !libtorch)
    throw InputError("{}: --base cannot compare two builds of libtorch itself", base.library());
  Target older = today;
  older.library = base.library();
  older.selection = {};
  older.schemas = list_operators(older, *libtorch);
  const Api known = older.model();
  return unaimed_changes(
      base.api(), compare_code(today.library, base.library(), {}).is_identical,
      [&](const Function& function) { return known.find_function(function.name) != kNone; });
}

// The host calls these around any other.
bool serves_all(const Api& api, int function) {
  return api.functions[function].is_service ||
         std::ranges::any_of(api.handles, [&](const HandleType& handle) {
           return handle.release == function || handle.copy == function;
         });
}

Changes changes_between(const Api& api, const std::string& library, const std::string& base) {
  std::vector<std::string> names;
  for (const Function& function : api.functions) {
    if (function.is_available) names.push_back(function.name);
  }
  const CodeChanges code = compare_code(library, base, names);
  const std::vector<std::string> list = exported_functions(dynamic_symbols(base));
  const std::set<std::string> exports(list.begin(), list.end());
  if (std::ranges::none_of(names, [&](const std::string& name) { return exports.contains(name); }))
    throw InputError("{}: exports none of the functions of {}", base, library);

  Changes changes{.functions = std::vector(api.functions.size(), Change::None),
                  .is_identical = code.is_identical,
                  .affects_all = code.affects_all};
  for (int i = 0; i < std::ssize(api.functions); ++i) {
    const Function& function = api.functions[i];
    if (!function.is_available && exports.contains(function.name)) changes.lost.push_back(i);
    if (!code.changed.contains(function.name)) continue;
    const bool is_added = !function.table_slot && !exports.contains(function.name);
    if (is_added && (std::ranges::count(api.setup, i) > 0 ||
                     std::ranges::count(api.errors.functions(), i) > 0)) {
      throw InputError("{}: does not export {}, which every program needs", base, function.name);
    }
    changes.functions[i] = is_added ? Change::Added : Change::Changed;
    changes.affects_all = changes.affects_all || (!is_added && serves_all(api, i));
  }
  return changes;
}

Changes changes_since(const Target& today, const PreparedTarget& base) {
  if (!today.members.empty()) return changes_in_assembly(base.api());
  if (!today.schemas.empty()) return changes_in_operators(today, base);
  return changes_between(base.api(), today.library, base.library());
}

}  // namespace

BaseLibrary::BaseLibrary(const Target& today, const fs::path& library, Limits limits)
    : target(older_build(today, library), limits, /*is_older_build=*/true),
      changes(changes_since(today, target)) {}

std::vector<Observation> BaseLibrary::lost_exports() const {
  std::vector<Observation> observations;
  for (const int index : changes.lost) {
    const Function& function = target.api().functions[index];
    observations.push_back(
        {.id = finding_id(kinds::kNotExported + function.name),
         .kind = kinds::kNotExported,
         .function = function.name,
         .summary = "is declared and the base library exports it, but this one does not",
         .file = function.file,
         .line = function.line,
         .source = source_line(function.file, function.line),
         .fix = "Make its definition match its declaration."});
  }
  return observations;
}

}  // namespace bindsan
