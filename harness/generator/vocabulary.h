// The strings that a search has learnt: those that got a choosy function to succeed, and those
// that the library's error messages quote. It is plain data, and a race can only garble a word.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "harness/support/list.h"
#include "harness/support/random.h"

namespace bindsan {

// The plain words that a message has between quotes. They point into it.
List<std::string_view> quoted_in(std::string_view message);

class Vocabulary {
 public:
  void note_accepted(int function, std::string_view word);
  // "missing attribute 'dtype'" names a string that some other call is to be given.
  void note_error(std::string_view message);

  // Each is empty if nothing is known, and then takes nothing from `random`.
  std::string accepted_by(int function, Random& random) const;
  std::string quoted_in_errors(Random& random) const;

 private:
  template <size_t Size>
  struct Ring {
    void add(std::string_view word);
    std::string pick(Random& random) const;

    std::atomic<uint32_t> count;
    std::array<std::array<char, 32>, Size> words;
  };

  std::array<Ring<8>, 4096> accepted_;  // Functions share these if there are more.
  Ring<48> quoted_;
};

}  // namespace bindsan
