#include "harness/watch/host_process.h"

#include <charconv>
#include <fstream>
#include <ranges>
#include <sstream>

#include "harness/support/text.h"
#include "harness/watch/rust_name.h"

namespace bindsan::watch {
namespace {

// Nothing if there is no such file.
std::string content_of(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return std::move(content).str();
}

template <typename Message>
std::vector<Message> messages_in(std::string_view bytes) {
  std::vector<Message> messages;
  while (std::optional<Message> message = decode<Message>(bytes))
    messages.push_back(std::move(*message));
  return messages;
}

std::string written_name(const Frame& frame) {
  if (!frame.file.ends_with(".go")) return rust_name(frame.symbol);
  // Reports would take the receiver of "main.(*Tensor).Add" for its parameters.
  std::string name = frame.symbol;
  std::erase_if(name, [](char c) { return c == '(' || c == '*' || c == ')'; });
  return name;
}

bool is_plumbing(const Frame& frame) {
  const std::string module = fs::path(frame.module).filename();
  return module.starts_with("libbindsan-watch") || module.starts_with("libc.so") ||
         frame.symbol == "_start" || frame.symbol.find("::IL_STUB_") != std::string::npos ||
         frame.file.find("/include/c++/") != std::string::npos;
}

}  // namespace

HostProcess::HostProcess(const SessionFolder& folder, const std::string& name,
                         Symbolizer& symbolizer)
    : stem_(folder.path() / name), journal_(folder.journal_of(name)), symbolizer_(symbolizer) {
  const std::string_view room(journal_->modules.data(), journal_->modules.size());
  for (const auto& list : messages_in<std::vector<Module>>(room.substr(0, journal_->modules_size)))
    modules_.insert(modules_.begin(), list.begin(), list.end());
}

uint32_t HostProcess::origins_used() const {
  return std::min<size_t>(journal_->origins_used, Journal::kMostOrigins);
}

std::string_view HostProcess::text_at(uint32_t place) const {
  const std::string_view text = std::string_view(journal_->text.data(), journal_->text.size())
                                    .substr(std::min<size_t>(place, journal_->text.size()));
  return text.substr(0, text.find('\0'));
}

std::string_view HostProcess::test_of(const Event& event) const {
  return text_at(journal_->descriptions.at(event.origin).test);
}

std::vector<Frame> HostProcess::described_frames(const Event& event) const {
  const Journal::Description& description = journal_->descriptions.at(event.origin);
  std::vector<Frame> frames;
  for (const uint32_t place : description.frames | std::views::take(description.depth)) {
    const std::vector<std::string_view> fields = split(text_at(place), Journal::kFieldEnd);
    if (fields.size() < 4) continue;
    Frame& frame = frames.emplace_back(Frame{.module = std::string(fields[0]),
                                             .symbol = plain_name(std::string(fields[1])),
                                             .file = std::string(fields[2])});
    std::from_chars(fields[3].data(), fields[3].data() + fields[3].size(), frame.line);
  }
  return frames;
}

Frame HostProcess::caller_of(const Event& event) {
  std::vector<Frame> frames = described_frames(event);
  if (frames.empty())
    frames = frames_at(std::span(journal_->origins.at(event.origin).return_addresses).first(1));
  return frames.empty() ? Frame() : frames.front();
}

bool HostProcess::is_dotnet() const {
  return std::ranges::any_of(
      modules_, [](const Module& module) { return module.path.ends_with("/libcoreclr.so"); });
}

std::set<std::string> HostProcess::unoptimised_callers() const {
  std::set<std::string> assemblies;
  for (uint32_t origin = Journal::kMostRoutines; origin < origins_used(); ++origin) {
    const std::string_view caller = text_at(journal_->descriptions[origin].frames.front());
    if (caller.ends_with("unoptimised"))
      assemblies.emplace(caller.substr(0, caller.find(Journal::kFieldEnd)));
  }
  return assemblies;
}

uint32_t HostProcess::routine_of(const Event& event) const {
  return event.origin < Journal::kMostRoutines ? event.origin
                                               : journal_->origins.at(event.origin).routine;
}

const PerfMap& HostProcess::perf_map() {
  // .NET is told to write into the session folder. Other runtimes have just one place.
  const std::string name = fmt::format("/perf-{}.map", journal_->process);
  if (!perf_map_) {
    const std::string own = content_of(stem_.parent_path().string() + name);
    perf_map_.emplace(own.empty() ? content_of("/tmp" + name) : own);
  }
  return *perf_map_;
}

std::vector<Frame> HostProcess::frames_at(std::span<const uintptr_t> return_addresses) {
  std::vector<Frame> frames;
  for (const uintptr_t after_call : return_addresses) {
    const uintptr_t address = after_call - 1;
    const auto module =
        std::ranges::find_if(modules_, [&](const Module& m) { return m.holds(address); });
    if (module != modules_.end()) {
      Stack inlined{.frames = {{.module = module->path, .offset = address - module->base}}};
      symbolizer_.symbolize(inlined);
      for (Frame& frame : inlined.frames) frame.symbol = written_name(frame);
      frames.insert(frames.end(), inlined.frames.begin(), inlined.frames.end());
    } else if (std::optional<Frame> managed = perf_map().find(address)) {
      frames.push_back(std::move(*managed));
    }
  }
  std::erase_if(frames, is_plumbing);
  // One frame without a name says as much as a run of them.
  const auto repeats = std::ranges::unique(frames, [](const Frame& a, const Frame& b) {
    return a.symbol.empty() && b.symbol.empty() && a.module == b.module;
  });
  frames.erase(repeats.begin(), repeats.end());
  return frames;
}

std::string HostProcess::describe_thread(pid_t thread) const {
  if (thread == 0) return "";
  const std::string name =
      thread == journal_->process
          ? "main"
          : content_of(fmt::format("/proc/{}/task/{}/comm", journal_->process, thread));
  return fmt::format("thread {}{}", thread, name.empty() ? "" : fmt::format(" ({})", trim(name)));
}

Stack HostProcess::stack_of(std::string title, const Event& event,
                            std::span<const uintptr_t> unwound) {
  Stack stack{.title = std::move(title),
              .frames = described_frames(event),
              .thread = describe_thread(event.thread)};
  if (!stack.frames.empty()) return stack;
  const Journal::Origin& origin = journal_->origins.at(event.origin);
  const std::span addresses(origin.return_addresses);
  stack.frames = frames_at(addresses.first(std::min<size_t>(origin.depth, addresses.size())));
  if (std::vector<Frame> other = frames_at(unwound); other.size() > stack.frames.size())
    stack.frames = std::move(other);
  return stack;
}

std::vector<RecordedCall> HostProcess::recorded_calls() const {
  return messages_in<RecordedCall>(content_of(stem_.string() + ".calls"));
}

}  // namespace bindsan::watch
