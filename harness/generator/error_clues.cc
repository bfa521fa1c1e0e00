#include "harness/generator/error_clues.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "harness/support/text.h"

namespace bindsan {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool equals_ignoring_case(std::string_view first, std::string_view second) {
  return std::ranges::equal(first, second, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

void add_cued(const std::vector<Code>& codes, std::string_view word, List<int64_t>& found) {
  for (int64_t i = 0; i < std::ssize(codes); ++i) {
    for (const std::string& cue : codes[i].cues) {
      if (equals_ignoring_case(cue, word)) found.push_back(i);
    }
  }
}

void note_word(const CallEditor& call, std::string_view word, ErrorClues& clues) {
  constexpr std::array<std::string_view, 6> kCounts = {"scalar", "one",  "two",
                                                       "three",  "four", "five"};
  const std::vector<Param>& params = call.function().params;
  for (int i = 0; i < std::ssize(params); ++i) {
    // A kernel may have its own copy, such as input_c.
    const std::string& name = params[i].name;
    const bool is_copy =
        word.size() > name.size() && word.size() <= name.size() + 2 && word[name.size()] == '_';
    if (equals_ignoring_case(name, is_copy ? word.substr(0, name.size()) : word) ||
        (i == 0 && word == "input"))
      clues.params.push_back(i);
  }
  if (const auto* count = std::ranges::find(kCounts, word); count != kCounts.end())
    clues.numbers.push_back(count - kCounts.begin());
  if (word == "matrix" || word == "matrices") clues.numbers.push_back(2);
  if (word == "vector") clues.numbers.push_back(1);
  add_cued(call.codes(kDtype), word, clues.dtypes);
  add_cued(call.codes(kForm), word, clues.forms);
  if (std::ranges::any_of(params,
                          [](const Param& param) { return param.type.kind == Kind::String; }))
    clues.words.emplace_back(word);
}

class MessageReader {
 public:
  MessageReader(const CallEditor& call, std::string_view message, ErrorClues& clues)
      : call_(call), message_(message), clues_(clues) {}

  void read() {
    while (at_ < message_.size()) {
      const char c = message_[at_];
      const bool is_times = c == 'x' && at_ > 0 && is_digit(message_[at_ - 1]);
      if (is_digit(c)) {
        read_number();
      } else if (is_letter(c) && !is_times) {
        read_word();
      } else {
        read_sign(c);
      }
    }
    end_run(/*is_bracketed=*/false);
  }

 private:
  void end_run(bool is_bracketed) {
    if (run_.size() > 1 || is_bracketed) clues_.shapes.push_back(run_);
    run_.clear();
  }

  void read_number() {
    constexpr int64_t kLargestUseful = 256;
    int64_t number = kLargestUseful + 1;
    const std::string_view before = message_.substr(0, at_);
    at_ = std::from_chars(&message_[at_], message_.end(), number).ptr - message_.begin();
    if (number > kLargestUseful) return;
    const bool is_subscript = is_in_brackets_ && run_.empty() && before.size() > 1 &&
                              is_letter(before[before.size() - 2]) && !before.ends_with("Size(") &&
                              message_.find_first_of(")]", at_) == at_;
    if (is_subscript || before.ends_with("dimension ") || before.ends_with("dim "))
      clues_.axes.push_back(number);
    if (is_subscript) is_in_brackets_ = false;
    if (is_subscript || before.ends_with('#')) return;
    run_.push_back(clues_.numbers.emplace_back(before.ends_with('-') ? -number : number));
  }

  void read_word() {
    const size_t start = at_;
    while (at_ < message_.size() && (is_letter(message_[at_]) || is_digit(message_[at_]))) ++at_;
    note_word(call_, message_.substr(start, at_ - start), clues_);
    is_in_brackets_ = false;
    end_run(/*is_bracketed=*/false);
  }

  void read_sign(char c) {
    const bool opens = c == '[' || c == '(';
    if (opens) end_run(/*is_bracketed=*/false);
    if (c == ']' || c == ')') end_run(is_in_brackets_ && (c == ']' || !run_.empty()));
    if (c != ',' && c != ' ' && c != '-') is_in_brackets_ = opens;
    ++at_;
  }

  const CallEditor& call_;
  std::string_view message_;
  ErrorClues& clues_;
  size_t at_ = 0;
  Shape run_;  // Of numbers with no word between them.
  bool is_in_brackets_ = false;
};

}  // namespace

ErrorClues::ErrorClues(const CallEditor& call, std::string_view message) {
  MessageReader(call, message, *this).read();
}

uint64_t check_behind(std::string_view message) {
  constexpr size_t kLettersUsed = 100;
  std::array<char, kLettersUsed> letters{};
  size_t count = 0;
  bool is_in_name = false;  // Of a type, by its capital.
  for (const char c : first_line(message)) {
    if (count == letters.size()) break;
    is_in_name = is_letter(c) && (is_in_name || (count > 0 && c >= 'A' && c <= 'Z'));
    if (is_letter(c) && !is_in_name) letters[count++] = c;
  }
  return hash_text({letters.data(), count});
}

}  // namespace bindsan
