#pragma once

#include <string>
#include <string_view>

#include "harness/watch/mailbox.h"

namespace bindsan::watch {

// What this process took hold of as it started, while it surely had the rights to. It has no
// destructor, since finalizers may run while the process exits.
struct SessionLink {
  // Null if there is no session, or it was out of reach from the start.
  static const SessionLink* get();

  // Encoded. If there was none at the start, bindsan is asked to make one for `library`.
  std::string_view plan_for(const std::string& library) const;

  const char* folder;
  const char* mailbox_path;
  std::string_view early_plan;
  Mailbox* mailbox;
};

}  // namespace bindsan::watch
