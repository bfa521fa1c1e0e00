#include "harness/check/check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/check/callers.h"
#include "harness/check/host_sources.h"
#include "harness/check/linkage.h"
#include "harness/check/own_imports.h"
#include "harness/check/ownership.h"
#include "harness/check/signature.h"
#include "harness/finding/kinds.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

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
    const SortedImports imports = sort_imports(read_host_imports(hosts), api_);
    if (imports.own.empty()) {
      throw InputError("{}: imports none of the functions of {}{}, so nothing was compared",
                       hosts.front().string(), linkage_.library.string(),
                       imports.unread.empty() ? "" : " in a way that can be read");
    }
    result_.imports = imports.own.size();
    callers_.emplace(hosts, imports.own);
    for (const HostImport& import : imports.own) check_import(import, imports.own);
    for (const HostImport& import : imports.unread)
      gaps_["could not be read"].insert(fmt::format("{}:{}", import.file, import.line));
    for (const HostImport& import : imports.foreign)
      gaps_["are taken to be for another library"].insert(import.symbol);
    for (const auto& [what, names] : gaps_) note(what, names);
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
           .line = function.line,
           .is_farfetched = true});
    }
    note("the library calls and its host must define", left_to_host);
  }

  CheckResult take() { return std::move(result_); }

 private:
  void add(Observation finding) {
    if (callers_ &&
        (declarations_.contains(finding.function) || missing_.contains(finding.function)))
      callers_->describe(finding);
    if (ids_.insert(finding.id).second) result_.findings.push_back(std::move(finding));
  }

  void add(const HostImport& import, const Mismatch& mismatch) {
    const auto declared = declarations_.find(import.symbol);
    add({.id = finding_id(fmt::format("{} {} {} {}", mismatch.kind, import.symbol, mismatch.place,
                                      fs::path(import.file).filename().string())),
         .kind = mismatch.kind,
         .function = import.symbol,
         .blame = Blame::Host,
         .summary = mismatch.summary,
         .file = import.file,
         .line = import.line,
         .is_farfetched = mismatch.is_harmless,
         .host_signature = format_signature(import),
         .native_signature =
             declared == declarations_.end() ? "" : format_signature(*declared->second)});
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
      if (import.is_conditional) {
        gaps_["are conditional, and that this build does not export"].insert(import.symbol);
        return;
      }
      missing_.insert(import.symbol);
      add(import, {.kind = kinds::kMissingSymbol,
                   .summary = "is imported by the host, but the library does not export it"});
      return;
    }
    if (declared == declarations_.end()) {
      gaps_["import functions that no header declares"].insert(import.symbol);
      return;
    }
    const Declaration& declaration = *declared->second;
    // We cannot tell which of several conditional declarations a platform gets.
    const auto fits_somewhere = [&](const HostImport& other) {
      return other.is_conditional && other.symbol == import.symbol &&
             std::ranges::none_of(compare_signatures(other, declaration).mismatches,
                                  &Mismatch::is_on_every_platform);
    };
    Discrepancies signatures = compare_signatures(import, declaration);
    if (import.is_conditional && !signatures.mismatches.empty() &&
        std::ranges::any_of(all, fits_somewhere)) {
      signatures.mismatches.clear();
      signatures.gaps.insert("are conditional, and are taken to be for another platform");
    }
    for (const Discrepancies& comparison :
         {signatures, compare_ownership(import, declaration, api_, linkage_.library)}) {
      for (const Mismatch& mismatch : comparison.mismatches) add(import, mismatch);
      for (const std::string& gap : comparison.gaps) gaps_[gap].insert(import.symbol);
    }
  }

  Api api_;
  Linkage linkage_;
  std::map<std::string, const Declaration*> declarations_;
  std::set<std::string> exports_;
  size_t dependencies_read_ = 0;
  std::optional<Callers> callers_;
  std::set<std::string> ids_;
  std::set<std::string> missing_;
  std::map<std::string, std::set<std::string>> gaps_;  // What was not compared, by the reason.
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
