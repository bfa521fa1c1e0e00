#pragma once

#include <cstdint>
#include <span>

namespace bindsan::watch {

// `code` follows a call in a function that .NET has compiled. Returns how many words the first
// epilogue in it takes off the stack; zero if that restores a frame pointer, or there is none.
uint8_t frameless_words(std::span<const uint8_t> code);

}  // namespace bindsan::watch
