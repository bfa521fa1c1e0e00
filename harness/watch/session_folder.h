#pragma once

#include <string>
#include <vector>

#include "harness/support/files.h"
#include "harness/support/shared_memory.h"
#include "harness/watch/mailbox.h"
#include "harness/watch/protocol.h"

namespace bindsan::watch {

// bindsan's side of what protocol.h describes. Watched processes wait for it only while it lives.
class SessionFolder {
 public:
  SessionFolder();
  SessionFolder(const SessionFolder&) = delete;
  SessionFolder& operator=(const SessionFolder&) = delete;
  ~SessionFolder() { mailbox_->leave(); }

  const fs::path& path() const { return folder_.path(); }

  // The names of the processes that have used the binding.
  std::vector<std::string> processes() const;
  MappedJournal journal_of(const std::string& process) const;
  // A sender that waits does so until `on_notice` has returned.
  void collect(const std::function<void(const Notice&)>& on_notice) const;
  // A sentence for each process that did something out of sight.
  std::vector<std::string> gaps() const;

 private:
  TemporaryFolder folder_;
  Shared<Mailbox> mailbox_;
};

}  // namespace bindsan::watch
