#pragma once

#include <string>
#include <string_view>

#include "harness/support/random.h"

namespace bindsan {

// A name, a key or the like from around a random place of `bytes`. Empty if none is found.
std::string_view word_in(std::string_view bytes, Random& random);

// The read-only data of a library, which holds the keywords of the formats that it reads. It is
// mapped for good. Empty if there is none.
std::string_view constants_of(const std::string& library);

}  // namespace bindsan
