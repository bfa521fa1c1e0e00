#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace bindsan {

// The start of an error message. It allocates nothing, so the leak oracle does not see it, and it
// can lie in shared memory.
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

}  // namespace bindsan
