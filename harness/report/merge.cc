#include "harness/report/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "harness/finding/acceptance.h"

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
  total.functions_skipped = std::max(total.functions_skipped, shard.functions_skipped);
  total.changed.insert(shard.changed.begin(), shard.changed.end());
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

void add_observation(std::vector<Observation>& all, Observation observation,
                     std::map<std::string, size_t>& places, std::set<std::string>& ids) {
  const std::string key =
      fmt::format("{}|{}", observation.is_located ? observation.key() : observation.id,
                  observation.status == Status::Old);
  const auto [place, is_new] = places.try_emplace(key, all.size());
  if (!is_new) {
    Observation& known = all[place->second];
    known.times_seen += observation.times_seen;
    known.status = std::min(known.status, observation.status);
    known.other_functions.merge(observation.other_functions);
    known.other_ids.merge(observation.other_ids);
    return;
  }
  observation.change_id(
      unique_id(observation, [&](const std::string& id) { return !ids.contains(id); }));
  ids.insert(observation.id);
  all.push_back(std::move(observation));
}

}  // namespace

Report merge_reports(const std::vector<fs::path>& shards) {
  Report merged;
  std::map<std::string, Observation> fixed;
  std::map<std::string, size_t> places;
  std::set<std::string> ids;
  std::set<fs::path> folders;
  for (const fs::path& shard : shards) {
    Report report = read_results(shard);
    if (!folders.insert(fs::canonical(shard)).second) continue;
    add_stats(merged.stats, report.stats);
    if (folders.size() == 1) merged.tried_ids = report.tried_ids;
    std::erase_if(merged.tried_ids,
                  [&](const std::string& id) { return !report.tried_ids.contains(id); });
    // It is enough that one of them has tested something.
    if (folders.size() == 1 || report.stats.shortfall.empty())
      merged.stats.shortfall = report.stats.shortfall;
    for (Observation& observation : report.observations)
      add_observation(merged.observations, std::move(observation), places, ids);
    for (const Refusal& refusal : report.refusals) {
      if (std::ranges::count(merged.refusals, refusal) == 0) merged.refusals.push_back(refusal);
    }
    for (const Observation& gone : report.fixed) fixed.emplace(gone.id, gone);
  }
  for (const Observation& gone : fixed | std::views::values) {
    const auto is_met = [&](const Observation& met) { return is_same_by_name(gone, met); };
    if (std::ranges::none_of(merged.observations, is_met)) merged.fixed.push_back(gone);
  }
  return merged;
}

size_t merge_files(const std::vector<fs::path>& shards, const Report& merged,
                   const OutputFolder& out) {
  for (const Observation& observation : merged.observations) out.save_files(observation);
  for (const fs::path& shard : shards) {
    for (const fs::path& file : programs_in(shard / kCorpusFolder))
      out.save_corpus_entry(read_file(file));
  }
  return programs_in(out.path() / kCorpusFolder).size();
}

}  // namespace bindsan
