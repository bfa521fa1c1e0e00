#include "harness/check/linkage.h"

#include <algorithm>

#include "harness/finding/kinds.h"
#include "harness/scan/libtorch_version.h"
#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// A C++ function's name, without the tag that the new ABI adds to one that returns a string.
std::string plain_name(const std::string& symbol) {
  const std::string name = short_symbol(demangle(symbol.c_str()));
  return name.substr(0, name.find("[abi:"));
}

// "3c10" for "_ZNK3c105Error4whatEv": the outermost name, as it is mangled.
std::string_view outermost_name(std::string_view symbol) {
  const size_t begin = symbol.find_first_not_of("_ZNKRTVIS");
  const size_t name = symbol.find_first_not_of("0123456789", begin);
  if (!symbol.starts_with("_Z") || name == begin || name == std::string_view::npos) return "";
  return symbol.substr(begin, name - begin + std::stoul(std::string(symbol.substr(begin))));
}

std::string_view abi_of(std::string_view symbol) {
  if (symbol.find("St3__1") != std::string_view::npos) return "libc++";
  return symbol.find("cxx11") != std::string_view::npos ? "_GLIBCXX_USE_CXX11_ABI=1"
                                                        : "_GLIBCXX_USE_CXX11_ABI=0";
}

// Two versions of a function may differ by a string parameter. Two ABIs both have it.
bool differ_in_abi(const std::string& needed, const std::string& defined) {
  if (abi_of(needed) == abi_of(defined) || plain_name(needed) != plain_name(defined)) return false;
  const auto shows_its_abi = [](const std::string& symbol) {
    return mentions_any(demangle(symbol.c_str()), {"std::string", "basic_string<", "list<"});
  };
  const auto is_tagged = [](const std::string& symbol) {
    return symbol.find("B5cxx11") != std::string::npos;
  };
  return is_tagged(needed) != is_tagged(defined) ||
         (shows_its_abi(needed) && shows_its_abi(defined));
}

Observation mismatch(const Linkage& linkage, const char* kind, std::string summary) {
  return {.id = finding_id(kind),
          .kind = kind,
          .function = linkage.library.filename(),
          .summary = std::move(summary),
          .file = linkage.library};
}

std::optional<Observation> find_other_libtorch(const Linkage& linkage) {
  for (const fs::path& dependency : linkage.dependencies) {
    const std::optional<Libtorch> loaded = libtorch_holding(dependency);
    const std::optional<Libtorch> built =
        loaded ? libtorch_built_with(linkage.library) : std::nullopt;
    if (!built || built->version == loaded->version) continue;
    return mismatch(
        linkage, kinds::kVersionMismatch,
        fmt::format("was built for libtorch {} in {}, but loads libtorch {} in {}", built->version,
                    built->prefix.string(), loaded->version, loaded->prefix.string()));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Observation> find_abi_mismatch(const Linkage& linkage) {
  if (std::optional<Observation> finding = find_other_libtorch(linkage)) return finding;
  if (!linkage.missing_versions.empty()) {
    return mismatch(linkage, kinds::kVersionMismatch,
                    "was built for another version of a library than the one that loads with it: " +
                        linkage.missing_versions.front());
  }
  std::vector<std::string> needed = linkage.undefined_symbols;
  std::erase_if(needed, [](const std::string& symbol) { return outermost_name(symbol).empty(); });
  // What is undefined may lie in a library that the host loads by its own means.
  if (needed.empty() || !linkage.not_found.empty()) return std::nullopt;

  std::optional<Observation> other_version;
  for (const fs::path& dependency : linkage.dependencies) {
    const std::vector<std::string> defined = exported_functions(dynamic_symbols(dependency));
    for (const std::string& symbol : needed) {
      const std::string_view scope = outermost_name(symbol);
      // Only symbols that hold the last name are worth demangling.
      const std::string name = plain_name(symbol);
      const std::string last = name.substr(name.find_last_of(":~") + 1);
      for (const std::string& candidate : defined) {
        if (outermost_name(candidate) != scope) continue;
        if (candidate.find(last) != std::string::npos && differ_in_abi(symbol, candidate)) {
          return mismatch(linkage, kinds::kAbiMismatch,
                          fmt::format("was built for another C++ ABI ({}) than {} ({}), so nothing "
                                      "defines {}",
                                      abi_of(symbol), dependency.string(), abi_of(candidate),
                                      demangle(symbol.c_str())));
        }
        if (other_version) continue;
        other_version = mismatch(
            linkage, kinds::kVersionMismatch,
            fmt::format("was built for another version of its runtime than the one with {}, so "
                        "nothing defines {}",
                        dependency.string(), demangle(symbol.c_str())));
      }
    }
  }
  return other_version;
}

void require_matching_abi(const fs::path& library) {
  if (const std::optional<Observation> finding = find_abi_mismatch(link_library(library)))
    throw InputError("{}: {}", library.string(), finding->summary);
}

}  // namespace bindsan
