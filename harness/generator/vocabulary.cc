#include "harness/generator/vocabulary.h"

#include <algorithm>
#include <cctype>
#include <cstring>

namespace bindsan {
namespace {

// With no slash, colon or dot, it is no address and no path.
bool is_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
  });
}

std::string_view view_of(const auto& slot) {
  return {slot.data(), strnlen(slot.data(), slot.size())};
}

}  // namespace

template <size_t Size>
void Vocabulary::Ring<Size>::add(std::string_view word) {
  if (!is_word(word) || word.size() >= words.front().size() ||
      std::ranges::any_of(words, [&](const auto& slot) { return view_of(slot) == word; }))
    return;
  auto& slot = words[count++ % Size];
  slot = {};
  word.copy(slot.data(), word.size());
}

template <size_t Size>
std::string Vocabulary::Ring<Size>::pick(Random& random) const {
  const size_t known = std::min<size_t>(count, Size);
  std::string word(known == 0 ? "" : view_of(words[random.below(known)]));
  return is_word(word) ? word : "";
}

void Vocabulary::note_accepted(int function, std::string_view word) {
  accepted_[function % accepted_.size()].add(word);
}

List<std::string_view> quoted_in(std::string_view message) {
  constexpr std::string_view kQuotes = "'\"`";
  List<std::string_view> words;
  for (size_t open = message.find_first_of(kQuotes); open != std::string_view::npos;) {
    const size_t close = message.find_first_of(kQuotes, open + 1);
    if (close == std::string_view::npos) break;
    const std::string_view quoted = message.substr(open + 1, close - open - 1);
    if (is_word(quoted)) words.push_back(quoted);
    open = close;
  }
  return words;
}

void Vocabulary::note_error(std::string_view message) {
  for (const std::string_view word : quoted_in(message)) quoted_.add(word);
}

std::string Vocabulary::accepted_by(int function, Random& random) const {
  return accepted_[function % accepted_.size()].pick(random);
}

std::string Vocabulary::quoted_in_errors(Random& random) const { return quoted_.pick(random); }

}  // namespace bindsan
