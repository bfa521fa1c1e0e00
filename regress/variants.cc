#include "regress/variants.h"

#include <cstdlib>
#include <sstream>

#include "harness/scan/scan.h"
#include "harness/support/text.h"
#include "harness/worker/worker.h"

namespace bindsan {
namespace {

bool has_faults_in(std::string_view which) {
  const char* setting = std::getenv("SPECIMEN_FAULTS");
  return setting != nullptr && setting == which;
}

}  // namespace

fs::path variant_library(const std::string& binding, const std::string& variant) {
  return fs::path(BINDSAN_VARIANT_FOLDER) / ("lib" + binding + "-" + variant + ".so");
}

fs::path binding_folder(const std::string& binding) {
  const fs::path regress = BINDSAN_REGRESS_FOLDER;
  return fs::is_directory(regress / binding) ? regress / binding : regress / "styles" / binding;
}

fs::path binding_header(const std::string& binding) {
  return binding_folder(binding) / (binding + ".h");
}

std::string specimen_profile() { return binding_folder("specimen") / "specimen.toml"; }

OutsideBinding outside_binding(const std::string& prefix, std::string_view header_start) {
  const char* library = std::getenv((prefix + "_LIBRARY").c_str());
  const char* folder = std::getenv((prefix + "_HEADERS").c_str());
  if (library == nullptr || folder == nullptr) return {};
  std::vector<fs::path> headers = list_files(folder, ".h");
  std::erase_if(headers, [&](const fs::path& header) {
    return !header.filename().string().starts_with(header_start);
  });
  return {.library = fs::absolute(library), .headers = headers};
}

std::string torchscript_sample() {
  const PreparedTarget target(scan_target({.profile = "aoti"}));
  return Worker(target).sample_files().at(index_by_name(target.api().files.codes, "torchscript"));
}

std::vector<PlantedFault> planted_faults(const std::string& binding) {
  std::vector<PlantedFault> faults;
  const std::string table = read_file(binding_folder(binding) / "faults.txt");
  for (const std::string_view line : split(table, '\n')) {
    if (line.empty() || line.starts_with('#') || line.starts_with('+')) continue;
    PlantedFault& fault = faults.emplace_back(PlantedFault{.binding = binding});
    std::string replaced;
    std::istringstream(std::string(line)) >> fault.name >> replaced >> fault.kind >> fault.function;
  }
  return faults;
}

std::vector<FaultMix> fault_mixes(const std::string& binding) {
  const std::vector<PlantedFault> all = planted_faults(binding);
  std::vector<FaultMix> mixes;
  const std::string table = read_file(binding_folder(binding) / "faults.txt");
  for (const std::string_view line : split(table, '\n')) {
    if (!line.starts_with('+')) continue;
    std::istringstream words{std::string(line.substr(1))};
    words >> mixes.emplace_back().name;
    for (std::string name; words >> name;)
      mixes.back().faults.push_back(all.at(index_by_name(all, name)));
  }
  return mixes;
}

SpecimenPair::SpecimenPair(const std::string& fault)
    : faulty_library(variant_library("specimen", has_faults_in("none") ? "correct" : fault)),
      correct_library(variant_library("specimen", has_faults_in("all") ? fault : "correct")),
      faulty({.library = faulty_library, .profile = specimen_profile()}),
      correct({.library = correct_library, .profile = specimen_profile()}) {}

}  // namespace bindsan
