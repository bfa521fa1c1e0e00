#include "harness/watch/session_folder.h"

#include <fcntl.h>

#include <cstring>

namespace bindsan::watch {
namespace {

Descriptor make_mailbox_file(const fs::path& path) {
  Descriptor file(check_system_call(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                                    "cannot make the mailbox"));
  check_system_call(ftruncate(file.number(), Mailbox::file_size()), "cannot size the mailbox");
  return file;
}

}  // namespace

SessionFolder::SessionFolder() : mailbox_(make_mailbox_file(path() / kMailboxFile)) {
  mailbox_->attend();
}

std::vector<std::string> SessionFolder::processes() const {
  std::vector<std::string> names;
  for (const fs::path& file : list_files(path(), ".journal")) {
    if (fs::file_size(file) == sizeof(Journal)) names.push_back(file.stem());
  }
  for (uint32_t i = 0; i < mailbox_->spares_taken(); ++i) names.push_back(name_of_spare(i));
  return names;
}

MappedJournal SessionFolder::journal_of(const std::string& process) const {
  const Descriptor file(open((path() / (process + ".journal")).c_str(), O_RDWR | O_CLOEXEC));
  MappedJournal journal = map_journal(file.number());
  for (uint32_t i = 0; !journal && i < mailbox_->spares_taken(); ++i) {
    if (process == name_of_spare(i)) journal = mailbox_->map_spare(i);
  }
  check_system_call(journal ? 0 : -1, "cannot map a journal");
  return journal;
}

void SessionFolder::collect(const std::function<void(const Notice&)>& on_notice) const {
  mailbox_->collect([&](std::string_view message) {
    const std::optional<Notice> notice = decode<Notice>(message);
    // The sender may have fewer rights than we do, so it must not choose a path for us.
    if (notice && notice->incident.process.find('/') == std::string::npos) on_notice(*notice);
  });
}

std::vector<std::string> SessionFolder::gaps() const {
  std::vector<std::string> sentences;
  for (const Gap& gap : mailbox_->gaps()) {
    const std::string process =
        fmt::format("process {} ({})", gap.process,
                    std::string_view(gap.name.data(), strnlen(gap.name.data(), gap.name.size())));
    sentences.push_back(
        gap.kind == Gap::Kind::SecondBinding
            ? process + " used a second binding, and a run watches one; choose it with --profile"
            : fmt::format(
                  "{}, as user {}, {} that could not be watched; run bindsan as that user", process,
                  gap.user,
                  gap.kind == Gap::Kind::Program ? "started a child program" : "made calls"));
  }
  return sentences;
}

}  // namespace bindsan::watch
