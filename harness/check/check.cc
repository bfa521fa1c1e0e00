#include "harness/check/check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/check/linkage.h"
#include "harness/check/signature.h"
#include "harness/finding/kinds.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

std::vector<HostImport> read_imports(const std::vector<fs::path>& hosts) {
  std::map<std::string, std::set<fs::path>> sources;
  for (const fs::path& host : hosts) {
    bool has_source = false;
    for (const char* extension : {".cs", ".rs"}) {
      for (const fs::path& file : list_files(host, extension)) {
        if (file.extension() != extension) continue;
        sources[extension].insert(file.lexically_normal());
        has_source = true;
      }
    }
    if (!has_source) throw InputError("{}: holds no C# (.cs) or Rust (.rs) source", host.string());
  }
  const auto files = [&](const char* extension) {
    return std::vector(sources[extension].begin(), sources[extension].end());
  };
  std::vector<HostImport> imports = read_csharp_imports(files(".cs"));
  std::ranges::move(read_rust_imports(files(".rs")), std::back_inserter(imports));
  return imports;
}

class Checker {
 public:
  explicit Checker(const Target& target)
      : api_(target.model()), linkage_(link_library(target.library)) {
    for (const Declaration& declaration : target.declarations) {
      if (declaration.table.empty()) declarations_[declaration.name] = &declaration;
    }
    const std::vector<std::string> exports = exported_functions(dynamic_symbols(target.library));
    exports_.insert(exports.begin(), exports.end());
    result_.exported = api_.available_functions();
  }

  void check_linkage() {
    if (std::optional<Observation> mismatch = find_abi_mismatch(linkage_))
      add(std::move(*mismatch));
    if (linkage_.not_found.empty()) return;
    result_.notes.push_back(
        fmt::format("The ABI was not checked, since the loader does not find {}. Set "
                    "LD_LIBRARY_PATH as the host would.",
                    fmt::join(linkage_.not_found, ", ")));
  }

  void check_hosts(const std::vector<fs::path>& hosts) {
    std::vector<HostImport> imports = read_imports(hosts);
    // Hosts map library names to files as they please, so a name is known by its functions.
    std::set<std::string> own_names;
    for (const HostImport& import : imports) {
      if (api_.find_function(import.symbol) != kNone) own_names.insert(import.library);
    }
    std::erase_if(imports, [&](const HostImport& i) { return !own_names.contains(i.library); });
    if (imports.empty()) {
      throw InputError("{}: imports none of the functions of {}, so nothing was compared",
                       hosts.front().string(), linkage_.library.string());
    }
    result_.imports = imports.size();
    for (const HostImport& import : imports) check_import(import, imports);
    note("import functions that no header declares", undeclared_);
    note("have a type that could not be compared", partly_compared_);
  }

  void check_exports() {
    std::set<std::string> left_to_host;
    for (const Function& function : api_.functions) {
      if (function.is_available || missing_.contains(function.name) || is_defined(function.name))
        continue;
      if (std::ranges::count(linkage_.undefined_symbols, function.name) != 0) {
        left_to_host.insert(function.name);
        continue;
      }
      add({.id = finding_id(kinds::kNotExported + function.name),
           .kind = kinds::kNotExported,
           .function = function.name,
           .summary = "is declared in the header, but the library does not export it",
           .file = function.file,
           .line = function.line});
    }
    note("the library calls and its host must define", left_to_host);
  }

  CheckResult take() { return std::move(result_); }

 private:
  void add(Observation finding) {
    if (ids_.insert(finding.id).second) result_.findings.push_back(std::move(finding));
  }

  void add(const HostImport& import, const Mismatch& mismatch) {
    add({.id = finding_id(fmt::format("{} {} {} {}", mismatch.kind, import.symbol, mismatch.place,
                                      fs::path(import.file).filename().string())),
         .kind = mismatch.kind,
         .function = import.symbol,
         .blame = Blame::Host,
         .summary = mismatch.summary,
         .file = import.file,
         .line = import.line});
  }

  void note(std::string_view what, const std::set<std::string>& names) {
    if (names.empty()) return;
    result_.notes.push_back(fmt::format("Declarations that {}: {}.", what, fmt::join(names, ", ")));
  }

  // A look-up in a library goes on into its dependencies, which are read only when needed.
  bool is_defined(const std::string& symbol) {
    while (!exports_.contains(symbol) && dependencies_read_ < linkage_.dependencies.size()) {
      for (std::string& other :
           exported_functions(dynamic_symbols(linkage_.dependencies[dependencies_read_++]))) {
        if (!other.starts_with("_Z")) exports_.insert(std::move(other));
      }
    }
    return exports_.contains(symbol);
  }

  void check_import(const HostImport& import, const std::vector<HostImport>& all) {
    const auto declared = declarations_.find(import.symbol);
    if (!is_defined(import.symbol)) {
      if (import.is_conditional) return;
      missing_.insert(import.symbol);
      add(import, {.kind = kinds::kMissingSymbol,
                   .summary = "is imported by the host, but the library does not export it"});
      return;
    }
    if (declared == declarations_.end()) {
      undeclared_.insert(import.symbol);
      return;
    }
    const auto is_unknown = [](const HostValue& v) { return v.value.as == Passed::As::Unknown; };
    if (!import.has_plain_signature || is_unknown(import.result) ||
        std::ranges::any_of(import.params, is_unknown)) {
      partly_compared_.insert(import.symbol);
    }
    // We cannot tell which of several conditional declarations a platform gets.
    const auto fits_somewhere = [&](const HostImport& other) {
      return other.is_conditional && other.symbol == import.symbol &&
             std::ranges::none_of(compare_signatures(other, *declared->second),
                                  &Mismatch::is_on_every_platform);
    };
    if (import.is_conditional && std::ranges::any_of(all, fits_somewhere)) return;
    for (const Mismatch& mismatch : compare_signatures(import, *declared->second))
      add(import, mismatch);
  }

  Api api_;
  Linkage linkage_;
  std::map<std::string, const Declaration*> declarations_;
  std::set<std::string> exports_;
  size_t dependencies_read_ = 0;
  std::set<std::string> ids_;
  std::set<std::string> missing_;
  std::set<std::string> undeclared_;
  std::set<std::string> partly_compared_;
  CheckResult result_;
};

}  // namespace

CheckResult check_target(const Target& target, const std::vector<fs::path>& hosts) {
  Checker checker(target);
  checker.check_linkage();
  if (!hosts.empty()) checker.check_hosts(hosts);
  checker.check_exports();
  return checker.take();
}

}  // namespace bindsan
