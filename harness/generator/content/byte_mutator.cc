#include "harness/generator/content/byte_mutator.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

namespace bindsan {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kNowhere = std::string::npos;

uint64_t integer_in(std::string_view bytes) {
  uint64_t number = 0;
  std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
  return number;
}

std::string bytes_of(uint64_t number, size_t width, bool is_big_endian) {
  std::string bytes(reinterpret_cast<const char*>(&number), width);
  if (is_big_endian) std::ranges::reverse(bytes);
  return bytes;
}

class ByteMutator {
 public:
  ByteMutator(std::string& bytes, bool keeps_size, const Clues& clues, Random& random)
      : bytes_(bytes), keeps_size_(keeps_size), clues_(clues), random_(random) {}

  void mutate() {
    if (bytes_.empty()) return replace(0, 0, std::string(1, random_byte()));
    if (random_.percent(25) && follow_comparison()) return;
    if (random_.percent(15) && change_count()) return;
    const size_t at = position();
    const size_t size = run_length(at);
    switch (random_.below(14)) {
      case 0:
        return replace(at, size, "");
      case 1:
        return replace(at, 0,
                       std::string(random_.percent(70) ? 1 : 2 + random_.below(64), random_byte()));
      case 2:
        return replace(at, 1, std::string(1, random_byte()));
      case 3:
        bytes_[at] = static_cast<char>(bytes_[at] ^ (1 << random_.below(8)));
        return;
      case 4:
        return std::swap(bytes_[at], bytes_[at + size - 1]);
      case 5:
        return replace(position(), random_.percent(50) ? size : 0, bytes_.substr(at, size));
      case 6:
        return replace(at, random_.percent(20) ? bytes_.size() : 1, "");
      case 7:
      case 8:
        return use_word(at);
      case 9:
      case 10:
        if (change_decimal(at)) return;
        [[fallthrough]];
      default:
        return change_integer(at);
    }
  }

 private:
  // Most of a model is weights. What describes them is at its start, or else at its end.
  size_t position() {
    constexpr size_t kShortestEnd = 32;
    const size_t halvings =
        random_.below(std::max<size_t>(std::bit_width(bytes_.size() / kShortestEnd), 1));
    const size_t distance = random_.below(bytes_.size() >> (random_.percent(25) ? 0 : halvings));
    return random_.percent(75) ? distance : bytes_.size() - 1 - distance;
  }

  size_t run_length(size_t at) {
    return 1 + random_.below(std::min(bytes_.size() - at, random_.pick<size_t>({2, 8, 64})));
  }

  char random_byte() {
    constexpr std::string_view kSeparators = " \n,;=:-.0\"[]{}";
    if (random_.percent(25)) return random_.pick({'\0', '\1', '\xff', '\x7f', '\x80'});
    return random_.percent(25) ? random_.pick(kSeparators) : static_cast<char>(random_.next());
  }

  void replace(size_t at, size_t size, std::string_view with) {
    if (keeps_size_) with = with.substr(0, size = std::min(with.size(), bytes_.size() - at));
    bytes_.replace(at, size, with);
  }

  // In place of the word that is there, if there is one.
  void use_word(size_t at) {
    const auto is_letter = [&](size_t i) {
      return std::isalpha(static_cast<unsigned char>(bytes_[i])) != 0 || bytes_[i] == '_';
    };
    const std::string_view word = clues_.word(random_);
    if (random_.percent(30)) return replace(at, random_.percent(50) ? word.size() : 0, word);
    size_t end = at;
    while (end < bytes_.size() && is_letter(end)) ++end;
    while (at > 0 && is_letter(at - 1)) --at;
    replace(at, end - at, word);
  }

  bool change_decimal(size_t from) {
    constexpr size_t kFarthest = 64;
    const size_t offset = std::string_view(bytes_).substr(from, kFarthest).find_first_of(kDigits);
    if (offset == kNowhere) return false;
    const char* digits = &bytes_[from + offset];
    uint64_t old = 0;
    const char* end = std::from_chars(digits, bytes_.data() + bytes_.size(), old).ptr;
    replace(from + offset, end - digits,
            std::to_string(static_cast<int64_t>(edge_integer(old, random_))));
    return true;
  }

  // A header is full of small integers, each with one byte that is not zero.
  bool change_count() {
    constexpr size_t kFarthest = 16384;
    const std::string_view head = std::string_view(bytes_).substr(0, kFarthest);
    size_t chosen = kNowhere;
    const size_t candidates = 1 + random_.below(random_.pick<size_t>({8, 64, 512}));
    for (size_t at = 0, seen = 0; at + 1 < head.size() && seen < candidates; ++at) {
      if (head[at] != 0 && head[at + 1] == 0 && random_.below(++seen) == 0) chosen = at;
    }
    if (chosen != kNowhere) bytes_[chosen] = static_cast<char>(edge_integer(head[chosen], random_));
    return chosen != kNowhere;
  }

  void change_integer(size_t at) {
    const size_t width = std::min(random_.pick<size_t>({1, 1, 2, 4, 4, 8}), bytes_.size() - at);
    if (random_.percent(50)) at -= at % width;
    const bool is_big_endian = random_.percent(15);
    const uint64_t old =
        integer_in(bytes_of(integer_in(bytes_.substr(at, width)), width, is_big_endian));
    const uint64_t number = random_.percent(3) ? bytes_.size() : edge_integer(old, random_);
    replace(at, width, bytes_of(number, width, is_big_endian));
  }

  bool substitute(std::string_view old_part, std::string_view new_part) {
    constexpr size_t kFarthest = size_t{64} << 10;
    if (old_part.empty()) return false;
    const auto is_replaced_after = [&](size_t from) {
      const size_t offset = std::string_view(bytes_).substr(from, kFarthest).find(old_part);
      if (offset != kNowhere) replace(from + offset, old_part.size(), new_part);
      return offset != kNowhere;
    };
    return is_replaced_after(position()) || is_replaced_after(0);
  }

  // An integer may be stored narrower than it is compared, or in either order, or as text.
  bool substitute_integer(std::string_view old_part, std::string_view new_part) {
    const uint64_t old = integer_in(old_part);
    const uint64_t wanted = integer_in(new_part) + random_.pick({0, 0, 0, 1, -1});
    if (random_.percent(25) && substitute(std::to_string(old), std::to_string(wanted))) return true;
    const bool is_big_endian = random_.percent(15);
    for (size_t width = old_part.size();
         width > 0 && std::cmp_less_equal(std::bit_width(old), 8 * width); width /= 2) {
      if (substitute(bytes_of(old, width, is_big_endian), bytes_of(wanted, width, is_big_endian)))
        return true;
    }
    return false;
  }

  bool follow_comparison() {
    constexpr int kMostDraws = 12;
    for (int i = 0; i < kMostDraws && !clues_.comparisons.empty(); ++i) {
      const Comparison& seen = random_.pick(clues_.comparisons);
      const size_t ours = random_.below(2);
      if (seen.is_of_integers ? substitute_integer(seen.side(ours), seen.side(1 - ours))
                              : substitute(seen.side(ours), seen.side(1 - ours)))
        return true;
    }
    return false;
  }

  std::string& bytes_;
  bool keeps_size_;
  const Clues& clues_;
  Random& random_;
};

}  // namespace

uint64_t edge_integer(uint64_t old, Random& random) {
  if (random.percent(35)) return random.pick({0, 0, 0, 1, 1, 2, 3, -1, -1, -2});
  if (random.percent(50)) return old + random.pick({-1, -1, 1, 1, -2, 2, 3, 7, 16, 33});
  if (random.percent(30)) return random.pick<uint64_t>({old * 2, old / 2, -old, random.below(40)});
  return (uint64_t{1} << random.pick({7, 8, 15, 16, 20, 30, 31, 32, 62, 63})) - random.below(2);
}

void mutate_bytes(std::string& bytes, bool keeps_size, const Clues& clues, Random& random) {
  ByteMutator(bytes, keeps_size, clues, random).mutate();
}

}  // namespace bindsan
