#include "harness/report/merge.h"

#include <algorithm>

#include "harness/program/text.h"
#include "harness/report/findings_json.h"

namespace bindsan {
namespace {

// Shards run side by side, so the time is that of the longest.
void add_stats(Stats& total, const Stats& shard) {
  total.seconds = std::max(total.seconds, shard.seconds);
  total.programs += shard.programs;
  total.calls += shard.calls;
  total.calls_ok += shard.calls_ok;
  total.crashes += shard.crashes;
  total.unconfirmed += shard.unconfirmed;
  total.functions_total = std::max(total.functions_total, shard.functions_total);
  total.succeeded.insert(shard.succeeded.begin(), shard.succeeded.end());
  total.never_succeeded.insert(shard.never_succeeded.begin(), shard.never_succeeded.end());
  total.commonest_errors.insert(shard.commonest_errors.begin(), shard.commonest_errors.end());
  for (const std::string& name : total.succeeded) {
    total.never_succeeded.erase(name);
    total.commonest_errors.erase(name);
  }
  total.functions_ok = total.succeeded.size();
  total.functions_called = total.functions_ok + total.never_succeeded.size();
}

std::string read_if_there(const fs::path& file) { return fs::exists(file) ? read_file(file) : ""; }

}  // namespace

Report merge_shards(const std::vector<fs::path>& shards, const OutputFolder& out) {
  Report merged;
  std::vector<Finding> fixed;
  std::set<fs::path> folders;
  for (const fs::path& shard : shards) {
    Report report = read_report(shard / kReportFile);
    if (!folders.insert(fs::canonical(shard)).second) continue;
    add_stats(merged.stats, report.stats);
    for (Finding& finding : report.findings) {
      finding.reproducer = read_if_there(shard / FindingFiles(finding).reproducer);
      finding.test_case = read_if_there(shard / FindingFiles(finding).test_case);
      add_or_join(merged.findings, finding);
    }
    for (const Finding& finding : report.fixed) add_or_join(fixed, finding);
  }
  std::ranges::copy_if(fixed, std::back_inserter(merged.fixed), [&](const Finding& gone) {
    return std::ranges::none_of(merged.findings,
                                [&](const Finding& finding) { return finding.is_same_bug(gone); });
  });
  sort_findings(merged.findings);

  for (const Finding& finding : merged.findings) out.save_finding(finding);
  for (const fs::path& folder : folders) {
    for (const fs::path& file : programs_in(folder / kCorpusFolder)) {
      out.save_corpus_entry(read_file(file));
    }
  }
  merged.stats.corpus = programs_in(out.path() / kCorpusFolder).size();
  return merged;
}

}  // namespace bindsan
