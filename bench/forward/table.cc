#include "bench/forward/table.h"

#include <fmt/format.h>

#include "harness/support/text.h"

namespace bindsan::bench {

void TableReporter::ReportRuns(const std::vector<Run>& runs) {
  display_->ReportRuns(runs);
  for (const Run& run : runs) {
    has_failures_ = has_failures_ || run.skipped != benchmark::internal::NotSkipped;
    if (run.skipped != benchmark::internal::NotSkipped) continue;
    if (run.run_type == Run::RT_Aggregate && run.aggregate_name != "median") continue;
    const std::vector<std::string_view> parts = split(run.run_name.function_name, '/');
    const std::string row =
        fmt::format("{:10} {:4} {:4} {:8}", parts.at(1), parts.at(2), parts.at(4), parts.at(5));
    if (!paths_by_row_.contains(row)) rows_.push_back(row);
    paths_by_row_[row][std::string(parts.at(3))] = run.counters;
  }
}

std::string TableReporter::format_row(const std::string& row) const {
  const auto& paths = paths_by_row_.at(row);
  const auto rate = [&](const std::string& path) {
    return paths.at(path).at("items_per_second").value;
  };
  std::string text = row;
  for (const char* path :
       {"libtorch", "binding", "tuned", "onnxruntime", "torchscript", "program"}) {
    if (!paths.contains(path)) continue;
    const benchmark::UserCounters& counters = paths.at(path);
    text += fmt::format(" | {} {:7.1f}", path, rate(path));
    if (const auto cost = counters.find("boundary_percent"); cost != counters.end()) {
      text += fmt::format(" {:+5.1f}%", cost->second.value);
    } else if (paths.contains("libtorch") && path != std::string_view("libtorch")) {
      text += fmt::format(" {:5.2f}x", rate(path) / rate("libtorch"));
    }
    if (const auto peak = counters.find("peak_device_MiB"); peak != counters.end()) {
      text += fmt::format(" {:5} MiB", peak->second.value);
    }
  }
  return printable(text);
}

void TableReporter::Finalize() {
  display_->Finalize();
  fmt::print(stderr,
             "\nImages a second; the C boundary's cost, or the gain over libtorch; peak memory\n");
  for (const std::string& row : rows_) fmt::print(stderr, "{}\n", format_row(row));
}

}  // namespace bindsan::bench
