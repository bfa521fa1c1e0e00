#pragma once

#include <gmock/gmock.h>

#include "harness/support/error.h"

namespace bindsan {

// For a callable that must throw InputError with all these parts in its message.
template <typename... Parts>
auto IsRefusedWith(const Parts&... parts) {
  return testing::ThrowsMessage<InputError>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace bindsan
