#pragma once

#include <string_view>

#include "harness/watch/mailbox.h"

namespace bindsan::watch {

// What this process took hold of as it started, while it surely had the rights to. It has no
// destructor, since finalizers may run while the process exits.
struct SessionLink {
  // Null if there is no session, or it was out of reach from the start.
  static const SessionLink* get();

  const char* folder;
  const char* mailbox_path;
  std::string_view plan;  // Encoded.
  Mailbox* mailbox;
};

}  // namespace bindsan::watch
