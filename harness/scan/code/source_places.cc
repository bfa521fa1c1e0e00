#include "harness/scan/code/source_places.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "harness/scan/code/stubs.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Kind = Instruction::Kind;

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kNone = std::string_view::npos;

bool is_source_extension(std::string_view word) {
  constexpr std::array<std::string_view, 12> kExtensions = {"c", "cc", "cpp", "cxx", "cu",  "cuh",
                                                            "h", "hh", "hpp", "inc", "inl", "tcc"};
  return std::ranges::find(kExtensions, word) != kExtensions.end();
}

// ":12:5", or "\":12" where a macro has quoted the file's name.
std::string_view without_leading_line(std::string_view text) {
  for (;;) {
    const size_t digits = text.starts_with("\":") ? 2 : 1;
    if (text.size() <= digits || text[digits - 1] != ':' || kDigits.find(text[digits]) == kNone)
      return text;
    text.remove_prefix(std::min(text.find_first_not_of(kDigits, digits), text.size()));
  }
}

bool is_error_function(std::string_view symbol) {
  std::string name(symbol);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return mentions_any(name, {"abort", "assert", "check", "error", "exception", "fail", "fatal",
                             "log", "panic", "throw", "warn"});
}

// The instructions up to and with the next call, if `load` is certain to reach it unread.
std::vector<const Instruction*> way_to_call(const std::vector<Instruction>& code, size_t load) {
  constexpr size_t kLongest = 32;
  std::vector<const Instruction*> way;
  for (size_t i = load + 1; i < code.size() && way.size() < kLongest;) {
    const Instruction& next = code[i];
    way.push_back(&next);
    if (((next.reads | next.writes) & code[load].writes) != 0 || next.kind == Kind::kBranch) break;
    if (next.goes_on()) {
      ++i;
      continue;
    }
    // Compilers let several failures share one call.
    const auto target = std::ranges::lower_bound(code, next.target, {}, &Instruction::address);
    if (next.kind == Kind::kCall || target == code.end() || target->address != next.target)
      return way;
    i = target - code.begin();
  }
  return {};
}

bool is_line_argument(const std::vector<Instruction>& code, size_t load, const Image& image) {
  const std::vector<const Instruction*> way = way_to_call(code, load);
  if (way.empty()) return false;
  Registers files = 0;
  const auto follow = [&](const Instruction& step) {
    const bool is_file = step.kind == Kind::kLoadAddress
                             ? step.target != 0 && is_source_file(image.text_at(step.target))
                             : step.kind == Kind::kCopy && (step.reads & files) != 0;
    files = is_file ? files | step.writes : files & ~step.writes;
  };
  size_t first = load;
  while (first > 0 && code[first - 1].goes_on()) --first;
  for (size_t i = first; i < load; ++i) follow(code[i]);
  for (const Instruction* step : way) follow(*step);
  return (files & (code[load].writes >> 1)) != 0 &&
         is_error_function(callee_name(image, way.back()->target));
}

}  // namespace

bool is_source_file(std::string_view text) {
  const size_t dot = text.rfind('.');
  return dot != kNone && is_source_extension(text.substr(dot + 1)) &&
         (text.starts_with('/') || text.find(' ') == kNone);
}

std::string without_places(std::string_view text) {
  if (is_source_file(text)) return std::string(text.substr(text.rfind('/') + 1));
  std::string result;
  for (size_t dot = text.find('.'); dot != kNone; dot = text.find('.')) {
    size_t end = dot + 1;
    while (end < text.size() && std::isalnum(static_cast<unsigned char>(text[end])) != 0) ++end;
    const bool is_file = is_source_extension(text.substr(dot + 1, end - dot - 1));
    result += text.substr(0, end);
    text.remove_prefix(end);
    if (!is_file) continue;
    const size_t path = result.find_last_of(" \t\n\"'([=") + 1;
    const size_t name = result.rfind('/') + 1;
    if (name > path) result.erase(path, name - path);
    text = without_leading_line(text);
  }
  return result += text;
}

bool is_frame_description(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ' ');
  return words.size() > 4 &&
         std::all_of(words.begin(), words.begin() + 4, [](std::string_view word) {
           return !word.empty() && word.find_first_not_of(kDigits) == kNone;
         });
}

void erase_line_arguments(std::vector<Instruction>& code, const Image& image) {
  for (size_t i = 0; i < code.size(); ++i) {
    if (code[i].kind == Kind::kLoadConstant && ((code[i].writes & kArgumentRegisters) >> 1) != 0 &&
        is_line_argument(code, i, image)) {
      code[i].number = 0;
    }
  }
}

}  // namespace bindsan
