#include "harness/report/memory_profile.h"

#include <map>
#include <ranges>

#include "harness/report/terminal.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

struct Moment {
  const char* field;
  const char* title;
  Holding MemoryUse::* holding;
};

constexpr auto kMoments =
    std::to_array<Moment>({{"peak", "at the peak", &MemoryUse::at_peak},
                           {"end", "at the end", &MemoryUse::at_end},
                           {"waiting", "waiting for a finalizer", &MemoryUse::waiting},
                           {"finalized", "left to finalizers on the way", &MemoryUse::finalized}});

std::string format_holding(const Holding& holding) {
  const std::string on_devices =
      holding.device_bytes > 0 ? ", " + format_bytes(holding.device_bytes) + " on devices" : "";
  return fmt::format("{} in {}{}", format_bytes(holding.bytes), counted(holding.handles, "handle"),
                     on_devices);
}

std::string format_total(std::string_view title, const std::string& figure) {
  return fmt::format("  {:29}  {}\n", title, figure);
}

Json use_json(const MemoryUse& use) {
  Json json;
  for (const Moment& moment : kMoments) {
    const Holding& holding = use.*moment.holding;
    json[moment.field] = {{"bytes", holding.bytes},
                          {"count", holding.handles},
                          {"device_bytes", holding.device_bytes}};
  }
  return json;
}

// Speedscope's frames, which its stacks give by number.
class FrameTable {
 public:
  size_t number_of(const Frame& frame) {
    const auto [known, is_new] =
        numbers_.try_emplace(format_frame(frame) + frame.file, json.size());
    if (is_new) json.push_back({{"name", format_frame(frame)}});
    if (is_new && frame.line != 0) json.back().update({{"file", frame.file}, {"line", frame.line}});
    return known->second;
  }

  Json json = Json::array();

 private:
  std::map<std::string, size_t> numbers_;
};

Json flame_graph(const MemoryProfile& profile, const Moment& moment, FrameTable& frames) {
  const bool has_bytes = profile.use.at_peak.bytes > 0;
  const auto weight_of = [&](const MemoryUse& use) {
    return has_bytes ? (use.*moment.holding).bytes : (use.*moment.holding).handles;
  };
  Json stacks = Json::array();
  Json weights = Json::array();
  for (const MemoryLine& line : profile.lines) {
    for (const MemoryPath& path : line.paths) {
      if (weight_of(path.use) == 0) continue;
      Json stack = Json::array();
      for (const Frame& frame : path.stack.frames | std::views::reverse)
        stack.push_back(frames.number_of(frame));
      stack.push_back(frames.number_of({.module = "binding", .symbol = path.function}));
      stacks.push_back(stack);
      weights.push_back(weight_of(path.use));
    }
  }
  return {{"type", "sampled"},
          {"name", fmt::format("process {} {}", profile.process, moment.title)},
          {"unit", has_bytes ? "bytes" : "none"},
          {"startValue", 0},
          {"endValue", weight_of(profile.use)},
          {"samples", stacks},
          {"weights", weights}};
}

}  // namespace

MemoryUse& MemoryUse::operator+=(const MemoryUse& other) {
  for (const Moment& moment : kMoments) this->*moment.holding += other.*moment.holding;
  return *this;
}

std::string format_bytes(int64_t bytes) {
  constexpr double kStep = 1024;
  auto size = static_cast<double>(bytes);
  if (size < kStep) return fmt::format("{} B", bytes);
  for (const char* unit : {"KiB", "MiB"}) {
    size /= kStep;
    if (size < kStep) return fmt::format("{:.1f} {}", size, unit);
  }
  return fmt::format("{:.1f} GiB", size / kStep);
}

std::string format_memory(const MemoryProfile& profile) {
  constexpr size_t kLinesShown = 8;
  constexpr std::string_view kRow = "  {:>10}  {:>10}  {:>8}  {:>10}  {}\n";
  std::string text = fmt::format("tensor memory of process {}\n", profile.process);
  for (const Moment& moment : kMoments) {
    const Holding& holding = profile.use.*moment.holding;
    const bool is_end = moment.holding == &MemoryUse::at_end;
    if (is_end || holding.handles > 0) {
      text += format_total(is_end && profile.is_settled ? "leaked" : moment.title,
                           format_holding(holding));
    }
  }
  if (!profile.timeline.empty()) {
    const MemoryLevel& last = profile.timeline.back();
    if (last.heap_cached > 0)
      text += format_total("cached by malloc", format_bytes(last.heap_cached));
    if (last.device_cached > 0)
      text += format_total("cached on devices", format_bytes(last.device_cached));
  }
  if (!profile.problem.empty()) text += format_total("bytes are not known", profile.problem);
  text += fmt::format(kRow, "peak", "end", "handles", "waiting", "made by");
  for (const MemoryLine& line : profile.lines | std::views::take(kLinesShown)) {
    text += fmt::format(kRow, format_bytes(line.use.at_peak.bytes),
                        format_bytes(line.use.at_end.bytes), grouped(line.use.at_end.handles),
                        profile.is_settled ? format_bytes(line.use.waiting.bytes) : "-",
                        format_frame(line.place));
  }
  if (profile.lines.size() > kLinesShown)
    text += fmt::format("  and {}\n", counted(profile.lines.size() - kLinesShown, "more line"));
  return printable(text);
}

Json memory_json(const MemoryProfile& profile) {
  Json json = {{"process", profile.process},    {"exited", profile.has_exited},
               {"settled", profile.is_settled}, {"problem", profile.problem},
               {"timeline", Json::array()},     {"lines", Json::array()}};
  json.update(use_json(profile.use));
  for (const MemoryLevel& level : profile.timeline) {
    json["timeline"].push_back({{"seconds", level.seconds},
                                {"bytes", level.held.bytes},
                                {"count", level.held.handles},
                                {"device_bytes", level.held.device_bytes},
                                {"heap_used", level.heap_used},
                                {"heap_cached", level.heap_cached},
                                {"device_used", level.device_used},
                                {"device_cached", level.device_cached}});
  }
  for (const MemoryLine& line : profile.lines) {
    Json entry = {{"method", short_symbol(line.place.symbol)},
                  {"file", line.place.file},
                  {"line", line.place.line},
                  {"source", line.source},
                  {"function", line.paths.front().function},
                  {"growth", line.growth}};
    entry.update(use_json(line.use));
    json["lines"].push_back(std::move(entry));
  }
  return json;
}

std::string format_speedscope(const std::vector<MemoryProfile>& profiles) {
  FrameTable frames;
  Json graphs = Json::array();
  for (const MemoryProfile& profile : profiles) {
    for (const Moment& moment : kMoments) {
      Json graph = flame_graph(profile, moment, frames);
      if (!graph["samples"].empty()) graphs.push_back(std::move(graph));
    }
  }
  const Json file = {{"$schema", "https://www.speedscope.app/file-format-schema.json"},
                     {"exporter", "bindsan"},
                     {"shared", {{"frames", frames.json}}},
                     {"profiles", graphs}};
  return file.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace bindsan
