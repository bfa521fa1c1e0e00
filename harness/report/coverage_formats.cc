#include "harness/report/coverage_formats.h"

#include <algorithm>

#include "harness/support/text.h"

namespace bindsan {
namespace {

struct Counts {
  void add(const Coverage::mapped_type& file) {
    for (const auto& [number, line] : file) {
      ++lines;
      lines_run += line.has_run ? 1 : 0;
      branches += line.branches.size();
      branches_taken += std::ranges::count(line.branches, true);
    }
  }

  Json json() const {
    return {{"lines", lines},
            {"lines_run", lines_run},
            {"branches", branches},
            {"branches_taken", branches_taken}};
  }

  size_t lines = 0;
  size_t lines_run = 0;
  size_t branches = 0;
  size_t branches_taken = 0;
};

Counts counts_of(const Coverage& coverage) {
  Counts counts;
  for (const auto& [path, file] : coverage) counts.add(file);
  return counts;
}

}  // namespace

std::string format_lcov(const Coverage& coverage) {
  std::string text;
  for (const auto& [path, file] : coverage) {
    text += fmt::format("TN:\nSF:{}\n", first_line(path));
    for (const auto& [number, line] : file) {
      for (size_t i = 0; i < line.branches.size(); ++i) {
        const char* taken = line.branches[i] ? "1" : "0";
        text += fmt::format("BRDA:{},0,{},{}\n", number, i, line.has_run ? taken : "-");
      }
    }
    Counts counts;
    counts.add(file);
    text += fmt::format("BRF:{}\nBRH:{}\n", counts.branches, counts.branches_taken);
    for (const auto& [number, line] : file)
      text += fmt::format("DA:{},{:d}\n", number, line.has_run);
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", counts.lines, counts.lines_run);
  }
  return text;
}

Json coverage_json(const Coverage& coverage) {
  size_t room = size_t{16} << 20;  // For source text, so that the page still opens.
  Json files = Json::array();
  for (const auto& [path, file] : coverage) {
    Counts counts;
    counts.add(file);
    Json& entry = files.emplace_back(counts.json());
    entry["path"] = path;
    try {
      const std::string text = read_file(path, room);
      room -= text.size();
      entry["text"] = text;
    } catch (const InputError&) {
      entry["text"] = "";
    }
    Json& marks = entry["marks"];
    for (const auto& [number, line] : file) {
      marks.push_back(
          {number, line.has_run, std::ranges::count(line.branches, true), line.branches.size()});
    }
  }
  return files;
}

Json coverage_counts(const Coverage& coverage) { return counts_of(coverage).json(); }

std::string format_coverage(const Coverage& coverage) {
  const Counts counts = counts_of(coverage);
  return fmt::format("Coverage: {} of {} ({}%), {} of {} branches", grouped(counts.lines_run),
                     counted(counts.lines, "line"),
                     100 * counts.lines_run / std::max<size_t>(counts.lines, 1),
                     grouped(counts.branches_taken), grouped(counts.branches));
}

}  // namespace bindsan
