#include "harness/scan/source/source_scan.h"

#include <fmt/ranges.h>
#include <fmt/std.h>

#include <optional>

#include "harness/scan/cache_entry.h"
#include "harness/scan/source/lowering.h"
#include "harness/scan/source/preamble.h"
#include "harness/scan/source/source_files.h"
#include "harness/support/error.h"
#include "harness/support/packing.h"

namespace bindsan {

static void to_json(nlohmann::json& array, const Node& r);
static void from_json(const nlohmann::json& array, Node& r);
BINDSAN_PACKED(Node, r.op, r.name, r.value, r.type, r.callee, r.parameter, r.stride, r.is_writable,
               r.children)
BINDSAN_PACKED(Definition, r.place, r.body)
BINDSAN_PACKED(Implementation, r.functions, r.bases, r.enums)

namespace {

struct FileReading {
  Implementation implementation;
  std::string error;  // Why the file does not parse.
};

FileReading load_reading(const fs::path& path) {
  FileReading reading;
  try {
    unpack(read_file(path), reading.implementation, reading.error);
  } catch (const nlohmann::json::exception&) {
    throw InputError("{}: damaged", path.string());
  }
  return reading;
}

class SourceReader {
 public:
  explicit SourceReader(std::set<fs::path> own_folders) : own_files_(std::move(own_folders)) {}

  FileReading read(const SourceFile& file) {
    if (!fs::is_regular_file(file.path)) return {.error = "there is no such file"};
    const CacheEntry entry(fmt::format("{}{}{}", file.path, file.flags, own_files_.folders()));
    FileReading reading;
    if (entry.load([&](const fs::path& path) { reading = load_reading(path); })) return reading;

    std::vector<std::string> files_read = {file.path};
    const ClangUnit unit = parse(file, files_read);
    reading.error = unit.error();
    if (reading.error.empty()) reading.implementation = lower_unit(unit, own_files_);
    // No stamp would tell that a missing file has come.
    if (unit.get() == nullptr || lacks_include(reading.error)) return reading;
    for (const ClangUnit::Inclusion& inclusion : unit.inclusions()) {
      files_read.push_back(inclusion.file);
    }
    entry.save(files_read, [&](const fs::path& path) {
      write_file(path, pack(reading.implementation, reading.error));
    });
    return reading;
  }

 private:
  ClangUnit parse(const SourceFile& file, std::vector<std::string>& files_read) {
    if (file.language == SourceLanguage::Cxx) {
      if (!preamble_ || !preamble_->suits(file)) preamble_.emplace(file, own_files_);
      if (std::optional<ClangUnit> unit = preamble_->parse(file)) {
        std::ranges::copy(preamble_->files(), std::back_inserter(files_read));
        return std::move(*unit);
      }
    }
    return {file.path, file.language, file.flags, CXTranslationUnit_None};
  }

  OwnFiles own_files_;
  std::optional<Preamble> preamble_;
};

// Which of two definitions the library holds is not known, so neither is evidence.
void merge(Implementation from, ScannedSources& into, std::set<std::string>& ambiguous) {
  Implementation& whole = into.implementation;
  whole.functions.merge(from.functions);
  for (const auto& [key, left_over] : from.functions) {
    const std::string& place = whole.functions.at(key).place;
    if (place == left_over.place || !ambiguous.insert(key).second) continue;
    if (key.starts_with("c:") || key == "main") continue;
    into.warnings.push_back(fmt::format("{} is defined at {} and at {}, so neither is used", key,
                                        place, left_over.place));
  }
  whole.enums.merge(from.enums);
  // A file that only declares a class does not know its bases.
  for (auto& [name, bases] : from.bases) {
    if (whole.bases[name].empty()) whole.bases[name] = std::move(bases);
  }
}

}  // namespace

ScannedSources scan_sources(const std::vector<fs::path>& paths, const HeaderSet& headers) {
  std::vector<SourceFile> files = find_source_files(paths);
  std::vector<std::string> flags = headers.flags();
  std::set<fs::path> own_folders;
  for (const fs::path& header : headers.headers) own_folders.insert(header.parent_path());
  for (const fs::path& folder : own_folders) flags.push_back("-iquote" + folder.string());
  for (SourceFile& file : files) {
    own_folders.insert(file.path.parent_path());
    file.flags.insert(file.flags.end(), flags.begin(), flags.end());
  }

  SourceReader reader(own_folders);
  ScannedSources scanned;
  std::set<std::string> ambiguous;
  for (const SourceFile& file : files) {
    FileReading reading = reader.read(file);
    if (!reading.error.empty()) {
      if (file.is_named) throw InputError("{} does not parse: {}", file.path, reading.error);
      scanned.warnings.push_back(
          fmt::format("{} does not parse, and is left out: {}", file.path, reading.error));
    }
    merge(std::move(reading.implementation), scanned, ambiguous);
  }
  for (const std::string& key : ambiguous) scanned.implementation.functions.erase(key);
  return scanned;
}

}  // namespace bindsan
