#include "harness/support/text.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <ranges>
#include <utility>

namespace bindsan {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t best = std::min({row[i] + 1, row[i + 1] + 1, diagonal + (c == to[i] ? 0 : 1)});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back();
}

// In bytes of UTF-8, or zero. A terminal obeys the C1 controls too, and XML cannot hold U+FFFE or
// U+FFFF.
size_t control_length(std::string_view text) {
  const auto byte = [&](size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  if ((byte(0) < ' ' && byte(0) != '\n') || byte(0) == 0x7f) return 1;
  if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0) return 2;
  return text.starts_with("\xef\xbf") && byte(2) >= 0xbe ? 3 : 0;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (const auto piece : std::views::split(text, separator)) {
    pieces.emplace_back(piece.begin(), piece.end());
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string_view first_line(std::string_view text) {
  text = trim(text);
  return trim(text.substr(0, text.find('\n')));
}

std::string demangle(const char* name) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

std::string short_symbol(std::string_view symbol) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  while (!symbol.empty()) {
    const char c = symbol.front();
    if (symbol.starts_with(kAnonymous)) {
      symbol.remove_prefix(kAnonymous.size());
      continue;
    }
    if (name.ends_with("operator"))
      return name + std::string(symbol.substr(0, symbol.find('(', 1)));
    if (depth == 0 && (c == '(' || c == ',' || c == '>')) break;
    if (depth == 0 && c == ' ') {
      name.clear();  // That was the return type.
    } else if (depth == 0 && c != '<') {
      name += c;
    }
    depth += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    symbol.remove_prefix(1);
  }
  return name;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool mentions_any(std::string_view text, const std::vector<std::string>& words) {
  return std::ranges::any_of(
      words, [&](const std::string& word) { return text.find(word) != std::string_view::npos; });
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t control = control_length(text);
    for (const char c : text.substr(0, control))
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    if (control == 0) result += text.front();
    text.remove_prefix(std::max<size_t>(control, 1));
  }
  return result;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  constexpr size_t kLongestWord = 200;
  if (known.empty() || word.size() > kLongestWord) return "";
  const auto distance = [&](const std::string& other) { return edit_distance(word, other); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  return distance(nearest) <= 1 + (word.size() / 4) ? fmt::format(" (did you mean {}?)", nearest)
                                                    : "";
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string grouped(size_t number) { return fmt::format("{}", fmt::group_digits(number)); }

}  // namespace bindsan
