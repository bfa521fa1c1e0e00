#include "harness/campaign/line_coverage.h"

#include <algorithm>
#include <stdexcept>

#include "harness/scan/code/elf_reader.h"
#include "harness/scan/code/line_table.h"
#include "harness/scan/code/reached_code.h"
#include "harness/triage/places.h"

namespace bindsan {

Coverage measure_coverage(const Api& api, const std::string& library,
                          const std::vector<bool>& edges_taken) {
  if (edges_taken.empty()) return {};
  const Places places(api, library);
  LineTable table = read_line_table(library, [&](const std::string& file) {
    Frame frame;
    frame.module = library;
    frame.file = file;
    frame.line = 1;
    return places.is_own_source(frame);
  });
  if (table.ranges.empty()) return {};
  const Image image = read_image(library);
  // It may have been built anew since it was loaded.
  if (counters_of(image) == nullptr || counters_of(image)->size != edges_taken.size()) return {};

  std::ranges::sort(table.ranges, {}, &LineRange::begin);
  std::unordered_map<uint64_t, std::vector<CallSite>> sites;
  try {
    sites = call_sites_of(image);
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): only throws are missed.
  }
  Coverage coverage;
  const Symbol* function = nullptr;
  std::optional<ReachedCode> code;
  for (const LineRange& range : table.ranges) {
    if (const Symbol* holder = image.symbol_at(range.begin); holder != function) {
      function = holder;
      const bool is_code = function != nullptr && function->is_code;
      code = is_code ? reached_code_of(image, *function, sites[function->address], edges_taken)
                     : std::nullopt;
    }
    if (!code) continue;
    const ReachedCode& reached = *code;
    LineCoverage& line = coverage[table.files[range.file]][range.line];
    const auto first = std::ranges::lower_bound(reached.instructions, range.begin);
    if (first != reached.instructions.end() && *first < range.end) line.has_run = true;
    if (range.is_inlined_call) continue;
    for (auto branch =
             std::ranges::lower_bound(reached.branches, range.begin, {}, &Branch::address);
         branch != reached.branches.end() && branch->address < range.end; ++branch)
      line.branches.insert(line.branches.end(), branch->is_taken.begin(), branch->is_taken.end());
  }
  return coverage;
}

}  // namespace bindsan
