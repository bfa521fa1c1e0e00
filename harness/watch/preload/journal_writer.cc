#include "harness/watch/preload/journal_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "harness/api/raw_values.h"
#include "harness/support/hash.h"
#include "harness/support/process.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/python_frames.h"
#include "harness/watch/preload/stack_walk.h"
#include "harness/watch/preload/stress.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {

JournalWriter::JournalWriter(const SessionLink& link, const Plan& plan, Stress& stress)
    : link_(link), plan_(plan), stress_(stress) {
  // An extension may call while it holds a lock for which the interpreter's owner is waiting.
  if (has_python()) python_callers_ = loaded_modules();
  std::erase_if(python_callers_, [](const Module& module) {
    const std::string_view name = std::string_view(module.path).substr(module.path.rfind('/') + 1);
    return !name.starts_with("libffi") && !name.starts_with("_cffi_backend") &&
           !name.starts_with("_ctypes");
  });
}

std::string JournalWriter::path_of(const char* extension) const {
  return std::string(link_.folder) + "/" + name_ + extension;
}

MappedJournal JournalWriter::make_journal() {
  // A process keeps its id across exec.
  name_ = std::to_string(getpid()) + "-" +
          std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  const Descriptor file(
      ::open(path_of(".journal").c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (ftruncate(file.number(), sizeof(Journal)) == 0) return map_journal(file.number());
  const std::optional<uint32_t> spare = link_.mailbox->take_spare();
  if (!spare) return nullptr;
  name_ = name_of_spare(*spare);
  return link_.mailbox->map_spare(*spare);
}

void JournalWriter::inherit(const Journal& parent) {
  journal_->origins_used = parent.origins_used.load();
  for (size_t i = Journal::kMostRoutines; i < journal_->origins_used; ++i) {
    journal_->origins[i] = parent.origins[i];
    journal_->descriptions[i] = parent.descriptions[i];
  }
  journal_->text_size = parent.text_size;
  std::copy_n(parent.text.begin(), journal_->text_size, journal_->text.begin());
}

bool JournalWriter::open() {
  const std::scoped_lock lock(mutex_);
  if (given_up_in_ == getpid()) return false;
  MappedJournal made = make_journal();
  if (!made) {
    given_up_in_ = getpid();
    link_.mailbox->note_gap(Gap::Kind::Calls);
    return false;
  }
  const Journal* inherited = std::exchange(journal_, made.release());
  journal_->process = getpid();
  journal_->origins_used = Journal::kMostRoutines;
  journal_->text_size = 1;
  if (inherited != nullptr) inherit(*inherited);
  loads_seen_ = 0;
  modules_saved_.clear();
  recorded_ = 0;
  save_modules();
  return true;
}

void JournalWriter::save_modules() {
  const uint64_t loads = modules_loaded_so_far();
  if (std::exchange(loads_seen_, loads) == loads) return;
  std::vector<Module> added = loaded_modules();
  const std::vector<Module> known = std::exchange(modules_saved_, added);
  std::erase_if(added, [&](const Module& m) { return std::ranges::count(known, m) != 0; });
  if (added.empty()) return;
  // A message that is cut short ends the list for its reader.
  const std::span room = std::span(journal_->modules).subspan(journal_->modules_size);
  journal_->modules_size += encode(added).copy(room.data(), room.size());
}

std::pair<uint32_t, bool> JournalWriter::intern(const Journal::Origin& origin) {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (size_t at = hash_pair(origin.hash, origin.routine) % kIndexSize;;) {
    if (const uint32_t known = index_[at].load(std::memory_order_acquire)) {
      if (std::memcmp(&journal_->origins[known], &origin, sizeof origin) == 0)
        return {known, false};
      at = (at + 1) % kIndexSize;
    } else if (!lock.owns_lock()) {
      lock.lock();
    } else if (journal_->origins_used == Journal::kMostOrigins) {
      return {origin.routine, false};
    } else {
      save_modules();
      const uint32_t added = journal_->origins_used;
      journal_->origins[added] = origin;
      journal_->origins_used = added + 1;
      index_[at].store(added, std::memory_order_release);
      return {added, true};
    }
  }
}

uint32_t JournalWriter::save_text(std::string_view record) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = text_places_.find(record); known != text_places_.end())
    return known->second;
  const uint32_t place = journal_->text_size;
  if (record.empty() || record.size() >= journal_->text.size() - place) return 0;
  char* copy = &journal_->text[place];
  journal_->text_size += record.copy(copy, record.size()) + 1;
  return text_places_[{copy, record.size()}] = place;
}

Journal::Description JournalWriter::dotnet_frames() {
  constexpr int kRoom = 1 << 15;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kRoom);
  std::string_view text;
  stress_.shield([&] {
    text = {buffer.get(), static_cast<size_t>(dotnet_agent()->describe_stack(buffer.get(), kRoom))};
  });
  const auto take_record = [&] {
    const std::string_view record = text.substr(0, text.find(Journal::kRecordEnd));
    text.remove_prefix(std::min(text.size(), record.size() + 1));
    return save_text(record);
  };
  Journal::Description description{.test = take_record(), .is_dotnet = true};
  while (description.depth < description.frames.size() &&
         text.find(Journal::kRecordEnd) != std::string_view::npos) {
    description.frames[description.depth++] = take_record();
  }
  return description;
}

Event JournalWriter::event_of(uint32_t routine, const Registers& registers) {
  const uintptr_t caller = registers.return_address;
  Journal::Origin origin{.routine = routine};
  std::optional<Journal::Description> python;
  if (std::ranges::any_of(python_callers_, [&](const Module& m) { return m.holds(caller); })) {
    python = python_frames([this](std::string_view record) { return save_text(record); });
    for (const uint32_t frame : std::span(python->frames).first(python->depth))
      origin.hash = hash_pair(origin.hash, frame);
  } else if (plan_.seeks_leaks && plan_.routines[routine].makes_handles &&
             dotnet_agent() == nullptr) {
    unwind_frames(registers, origin);
  } else {
    walk_frames(registers, origin);
  }
  const auto [index, is_new] = intern(origin);
  if (is_new && python) journal_->descriptions[index] = *python;
  // Compiled code lies in no library.
  if (is_new && may_enter_dotnet(plan_.routines[routine].name) && !module_at(load_pointer(&caller)))
    journal_->descriptions[index] = dotnet_frames();
  return {.origin = index, .thread = this_thread.id};
}

Journal::RecentCall& JournalWriter::log_call(const Event& event, const Registers& registers,
                                             uint64_t& number) {
  number = journal_->calls_started.fetch_add(1, std::memory_order_relaxed) + 1;
  Journal::RecentCall& call = journal_->recent_calls[number % journal_->recent_calls.size()];
  call.number.store(number, std::memory_order_relaxed);
  call.event = event;
  call.state = Journal::RecentCall::State::Running;
  call.integers = registers.integers;
  return call;
}

void JournalWriter::record(const RecordedCall& call) {
  ++recorded_;
  const std::string bytes = encode(call);
  const Descriptor file(
      ::open(path_of(".calls").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  // A message that is cut short ends the file for its reader.
  std::ignore = write(file.number(), bytes.data(), bytes.size());
}

void JournalWriter::report(Incident& incident) {
  {
    const std::scoped_lock lock(mutex_);
    if (!reported_.emplace(incident.misuse, incident.call.origin).second) return;
    save_modules();
  }
  incident.process = name_;
  const bool is_held_back = incident.misuse == Misuse::Finalized;
  if (!is_held_back) incident.unwound = unwind();
  Notice notice{.incident = incident};
  // The finding matters more than its program.
  if (encode(notice).size() > Mailbox::kLongestMessage) notice.incident.recorded = {};
  link_.mailbox->post(encode(notice), /*waits=*/!is_held_back);
}

}  // namespace bindsan::watch
