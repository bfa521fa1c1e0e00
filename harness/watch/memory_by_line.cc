#include "harness/watch/memory_by_line.h"

#include <cstring>
#include <ranges>

#include "harness/support/text.h"

namespace bindsan::watch {
namespace {

using LineKey = std::tuple<std::string, uint32_t, std::string, std::string>;

// Without a line, the binding's function is all that tells two places in a method apart.
LineKey key_of(const Frame& place, const std::string& function) {
  return {place.file, place.line, place.symbol, place.line == 0 ? function : ""};
}

MemoryUse use_of(const Journal& journal, uint32_t origin) {
  const Account& account = journal.accounts[origin];
  return {.at_peak = account.at_peak(journal.memory.peaks),
          .at_end = account.now,
          .waiting = account.waiting,
          .finalized = account.finalized};
}

auto rank_of(const MemoryUse& use) {
  return std::tuple(std::max(use.at_peak.bytes, use.at_end.bytes + use.waiting.bytes), use.at_end,
                    use.at_peak, use.waiting, use.finalized);
}

std::span<const MemoryJournal::Sample> samples_of(const MemoryJournal& memory) {
  return std::span(memory.samples)
      .first(std::min<size_t>(memory.samples_used, memory.samples.size()));
}

// The bytes of each origin that was ever among the largest, along the timeline.
std::map<uint32_t, std::vector<int64_t>> growth_by_origin(const MemoryJournal& memory) {
  const std::span samples = samples_of(memory);
  std::map<uint32_t, std::vector<int64_t>> growth;
  for (size_t i = 0; i < samples.size(); ++i) {
    for (const auto& [origin, bytes] : samples[i].largest) {
      if (bytes > 0) growth.try_emplace(origin, samples.size()).first->second[i] = bytes;
    }
  }
  return growth;
}

struct Leak {
  const MemoryLine* line = nullptr;
  Holding held{};
  bool may_only_wait = false;
};

Observation leak_finding(const Leak& leak, const Api& api) {
  const Frame& place = leak.line->place;
  const MemoryPath& path = leak.line->paths.front();
  Observation finding{.kind = kinds::kHandleLeak,
                      .function = path.function,
                      .blame = Blame::Host,
                      .summary = fmt::format("made {} that the host never released",
                                             counted(leak.held.handles, "handle")),
                      .source = leak.line->source,
                      .stacks = {path.stack},
                      .leaked_bytes = static_cast<uint64_t>(leak.held.bytes),
                      .leaked_handles = static_cast<uint64_t>(leak.held.handles),
                      .test = path.test};
  if (leak.held.bytes > 0) finding.summary += ", with " + format_bytes(leak.held.bytes);
  if (leak.may_only_wait) finding.summary += "; the program ended before finalizers could be run";
  finding.stacks.front().thread = "in " + path.function;
  put_at(finding, place, api.functions.at(api.find_function(path.function)));
  // The line's text lasts while the file is edited, and its number does not.
  finding.id = host_finding_id(finding, finding.source, place);
  return finding;
}

}  // namespace

MemoryProfile memory_by_line(const HostProcess& process, Explainer& explainer) {
  const Journal& journal = process.journal();
  const MemoryJournal& memory = journal.memory;
  MemoryProfile profile{
      .process = journal.process,
      .has_exited = journal.has_exited,
      .has_finalizers = process.is_dotnet(),
      .is_settled = memory.is_settled,
      .problem = {memory.problem.data(), strnlen(memory.problem.data(), memory.problem.size())}};
  for (const MemoryJournal::Sample& sample : samples_of(memory))
    profile.timeline.push_back(sample.level);

  const std::map<uint32_t, std::vector<int64_t>> growth = growth_by_origin(memory);
  std::map<LineKey, MemoryLine> lines;
  for (uint32_t origin = 0; origin < process.origins_used(); ++origin) {
    const MemoryUse use = use_of(journal, origin);
    const auto grown = growth.find(origin);
    if (rank_of(use) == rank_of({}) && grown == growth.end()) continue;
    MemoryPath path = explainer.path_of({.origin = origin});
    const Frame place = explainer.user_frame(path.stack);
    MemoryLine& line = lines[key_of(place, path.function)];
    line.place = place;
    line.use += path.use = use;
    profile.use += use;
    line.paths.push_back(std::move(path));
    if (grown == growth.end()) continue;
    line.growth.resize(grown->second.size());
    std::ranges::transform(line.growth, grown->second, line.growth.begin(), std::plus());
  }
  for (MemoryLine& line : lines | std::views::values) {
    line.source = source_line(line.place.file, line.place.line);
    std::ranges::stable_sort(line.paths, std::greater(), [](const MemoryPath& path) {
      return std::pair(path.use.at_end, rank_of(path.use));
    });
    profile.lines.push_back(std::move(line));
  }
  std::ranges::stable_sort(profile.lines, std::greater(),
                           [](const MemoryLine& line) { return rank_of(line.use); });
  return profile;
}

std::vector<Observation> leaks_in(const std::vector<MemoryProfile>& profiles, const Api& api) {
  std::map<LineKey, Leak> leaks;
  for (const MemoryProfile& profile : profiles) {
    for (const MemoryLine& line : profile.lines) {
      if (!profile.has_exited || line.use.at_end.handles <= 0) continue;
      Leak& leak = leaks[key_of(line.place, line.paths.front().function)];
      leak.line = &line;
      leak.held += line.use.at_end;
      leak.may_only_wait |= profile.has_finalizers && !profile.is_settled;
    }
  }
  std::vector<Observation> findings;
  std::set<std::string> ids;
  for (const Leak& leak : leaks | std::views::values) {
    Observation& finding = findings.emplace_back(leak_finding(leak, api));
    // Two lines may read the same.
    for (int twin = 2; !ids.insert(finding.id).second; ++twin) {
      finding.id =
          host_finding_id(finding, fmt::format("{} {}", finding.source, twin), leak.line->place);
    }
  }
  std::ranges::stable_sort(findings, std::greater(), [](const Observation& finding) {
    return std::pair(finding.leaked_bytes, finding.leaked_handles);
  });
  return findings;
}

}  // namespace bindsan::watch
