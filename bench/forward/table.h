#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace bindsan::bench {

// Reports as Google Benchmark would, and at the end sets the paths side by side on standard error.
class TableReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override { return display_->ReportContext(context); }
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

  bool has_failures() const { return has_failures_; }

 private:
  std::string format_row(const std::string& row) const;

  BenchmarkReporter* display_ = benchmark::CreateDefaultDisplayReporter();
  std::vector<std::string> rows_;
  std::map<std::string, std::map<std::string, benchmark::UserCounters>> paths_by_row_;
  bool has_failures_ = false;
};

}  // namespace bindsan::bench
