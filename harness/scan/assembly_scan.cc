#include "harness/scan/assembly_scan.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/api/listing_fields.h"
#include "harness/scan/dotnet.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Fields = std::vector<std::string_view>;

// How the runtime behaves in a fork is known only of those that the tests have run on.
constexpr int kFrameworkVersion = 10;

std::vector<Fields> lines_of(std::string_view listing, std::string_view kind) {
  std::vector<Fields> lines;
  for (const std::string_view line : split(listing, '\n')) {
    if (line.substr(0, line.find('\t')) == kind) lines.push_back(split(line, '\t'));
  }
  return lines;
}

std::string list_members(const Assembly& assembly) {
  require_file(assembly.path, "assembly");
  const CommandResult listed = run_dotnet("dotnet", {"exec", assembly.runner, assembly.path});
  if (listed.exit_code != 0) {
    throw InputError("{}: cannot be read as a .NET assembly: {}", assembly.path,
                     first_line(listed.errors));
  }
  return listed.output;
}

// An import names its library as it likes, and the file may have any name.
void match_imports(Target& target, std::string_view listing) {
  Assembly& assembly = target.loading.assembly;
  const std::vector<std::string> list = exported_functions(dynamic_symbols(target.library));
  const std::set<std::string, std::less<>> exports(list.begin(), list.end());
  std::set<std::string> imported;
  std::set<std::string> matched;
  for (const Fields& import : lines_of(listing, "import")) {
    imported.emplace(import[1]);
    if (exports.contains(import[2])) matched.emplace(import[1]);
    if (import.back() == "fast") assembly.fast_imports.emplace_back(import[2]);
  }
  if (matched.empty()) {
    throw InputError("{}: imports no function of {}{}", assembly.path, target.library,
                     imported.empty() ? ", or of any other library"
                                      : fmt::format(", only of {}", fmt::join(imported, ", ")));
  }
  assembly.libraries.assign(matched.begin(), matched.end());
}

// After those that are built in, and before the user's own.
void add_profile(Target& target, const std::string& name) {
  const fs::path folder = profiles_folder() / "assemblies";
  const fs::path own = folder / (name + ".toml");
  const std::vector<ProfileSource> sources =
      read_profile(fs::exists(own) ? own : folder / "any.toml");
  const auto users = std::ranges::find_if(target.assembly_profile, [](const ProfileSource& source) {
    return !source.name.starts_with(profiles_folder().string());
  });
  target.assembly_profile.insert(users, sources.begin(), sources.end());
}

}  // namespace

void add_assembly(Target& target, const fs::path& assembly) {
  require_file(assembly, "assembly");
  if (target.device != Device::Cpu) throw InputError("--assembly runs only on the CPU");
  if (target.needs_thread_sanitizer)
    throw InputError("{}: .NET cannot run under ThreadSanitizer", target.library);
  const fs::path framework = newest_framework("dotnet");
  if (number_in(framework.filename().string()) < kFrameworkVersion) {
    throw InputError("{}: --assembly needs .NET {} or later", framework.string(),
                     kFrameworkVersion);
  }
  target.loading.assembly = {
      .path = fs::absolute(assembly).lexically_normal(),
      .runner = compiled({.sources = csharp_files_in(data_folder() / "runtime/dotnet"),
                          .name = "Bindsan.Runner",
                          .framework = framework,
                          .is_program = true},
                         "dotnet"),
      .framework = framework};
  target.members = list_members(target.loading.assembly);
  match_imports(target, target.members);
  add_profile(target, std::string(lines_of(target.members, "assembly").at(0).at(1)));
}

Target with_base_assembly(Target target, const fs::path& assembly) {
  const fs::path place =
      fs::path(target.library)
          .lexically_relative(fs::path(target.loading.assembly.path).parent_path());
  target.loading.assembly.path = fs::absolute(assembly).lexically_normal();
  const fs::path folder = fs::absolute(assembly).parent_path();
  // From two folders side by side, the same relative path may lead to today's library.
  for (const fs::path& library : {(folder / place).lexically_normal(), folder / place.filename()}) {
    if (!fs::exists(library) || fs::equivalent(library, target.library)) continue;
    target.library = library;
    break;
  }
  match_imports(target, list_members(target.loading.assembly));
  return target;
}

std::set<std::string> member_keys(const Assembly& assembly) {
  const std::string listing = list_members(assembly);
  std::set<std::string> keys;
  for (const Fields& member : lines_of(listing, "member")) keys.emplace(member[1]);
  return keys;
}

}  // namespace bindsan
