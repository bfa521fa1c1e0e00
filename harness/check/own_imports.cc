#include "harness/check/own_imports.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace bindsan {
namespace {

// "nn_" for "nn_add", and "Ort" for "OrtGetApiBase". Empty for a name of one word.
std::string_view prefix_of(std::string_view name) {
  const size_t underscore = name.find('_', name.find_first_not_of('_'));
  if (underscore != std::string_view::npos) return name.substr(0, underscore + 1);
  const auto* const last = std::ranges::adjacent_find(name, [](unsigned char a, unsigned char b) {
    return std::islower(a) != 0 && std::isupper(b) != 0;
  });
  return last == name.end() ? "" : name.substr(0, last - name.begin() + 1);
}

// The prefixes that mark the binding's functions. One that only a few of them have, such as "get_",
// is a word that any library may use.
std::set<std::string_view> own_prefixes(const Api& api) {
  std::map<std::string_view, size_t> counts;
  for (const Function& function : api.functions) ++counts[prefix_of(function.name)];
  std::set<std::string_view> prefixes;
  for (const auto& [prefix, count] : counts) {
    const bool is_common = count >= 10 || count * 2 > api.functions.size();
    if (!prefix.empty() && is_common) prefixes.insert(prefix);
  }
  return prefixes;
}

}  // namespace

SortedImports sort_imports(std::vector<HostImport> imports, const Api& api) {
  // Hosts map library names to files as they please, so a name is known by its functions.
  std::set<std::string> libraries;
  std::set<std::string> files;
  for (const HostImport& import : imports) {
    if (api.find_function(import.symbol) == kNone) continue;
    libraries.insert(import.library);
    files.insert(import.file);
  }
  const std::set<std::string_view> prefixes = own_prefixes(api);
  SortedImports sorted;
  for (HostImport& import : imports) {
    const bool looks_own = !import.names_library && files.contains(import.file) &&
                           prefixes.contains(prefix_of(import.symbol));
    if (import.symbol.empty()) {
      sorted.unread.push_back(std::move(import));
    } else if (libraries.contains(import.library) || looks_own) {
      sorted.own.push_back(std::move(import));
    } else {
      sorted.foreign.push_back(std::move(import));
    }
  }
  return sorted;
}

}  // namespace bindsan
