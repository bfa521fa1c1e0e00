#include "harness/check/host_sources.h"

#include <algorithm>
#include <array>
#include <set>

#include "harness/support/error.h"

namespace bindsan {
namespace {

struct Language {
  std::string_view extensions;  // Separated by spaces.
  std::vector<HostImport> (*read)(const std::vector<fs::path>&);
};

constexpr std::array kLanguages = {
    Language{".cs", read_csharp_imports}, Language{".rs", read_rust_imports},
    Language{".py", read_python_imports},
    Language{".f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 .f .F .for .FOR", read_fortran_imports}};

std::vector<fs::path> sources_in(const fs::path& host, const Language& language) {
  std::vector<fs::path> sources;
  for (const std::string_view extension : split(language.extensions, ' ')) {
    for (const fs::path& file : list_files(host, extension)) {
      if (file.extension() == extension) sources.push_back(file.lexically_normal());
    }
  }
  return sources;
}

}  // namespace

std::vector<HostImport> read_host_imports(const std::vector<fs::path>& hosts) {
  std::map<const Language*, std::set<fs::path>> sources;
  for (const fs::path& host : hosts) {
    bool has_source = false;
    for (const Language& language : kLanguages) {
      for (const fs::path& file : sources_in(host, language)) {
        sources[&language].insert(file);
        has_source = true;
      }
    }
    if (!has_source)
      throw InputError("{}: holds no C#, Rust, Python or Fortran source", host.string());
  }
  std::vector<HostImport> imports;
  for (const auto& [language, files] : sources)
    std::ranges::move(language->read({files.begin(), files.end()}), std::back_inserter(imports));
  return imports;
}

std::vector<fs::path> csharp_sources_in(const std::vector<fs::path>& hosts) {
  std::set<fs::path> sources;
  for (const fs::path& host : hosts) {
    for (const fs::path& file : sources_in(host, kLanguages.front())) sources.insert(file);
  }
  return {sources.begin(), sources.end()};
}

}  // namespace bindsan
