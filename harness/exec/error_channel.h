// Asks the binding whether a call failed, in the way that the model says.
#pragma once

#include <array>
#include <string_view>

#include "harness/exec/host.h"
#include "harness/exec/record.h"

namespace bindsan {

// The start of an error's text. It has a fixed size so that failing calls allocate nothing.
class ErrorText {
 public:
  void set(std::string_view text) { size_ = text.copy(characters_.data(), characters_.size()); }
  std::string_view view() const { return {characters_.data(), size_}; }
  // The same for messages that differ only in their numbers.
  uint64_t site() const;

 private:
  size_t size_ = 0;
  std::array<char, 300> characters_;
};

// Whether the call that has just returned on this thread failed. Takes and releases the error.
bool take_error(Host& host, int function, Record& arguments, const void* result, ErrorText& text);

}  // namespace bindsan
