#include "harness/infer/cues.h"

#include <algorithm>
#include <cctype>

#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool is_upper(char c) { return std::isupper(static_cast<unsigned char>(c)) != 0; }
bool is_lower(char c) { return std::islower(static_cast<unsigned char>(c)) != 0; }
bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
char lower(char c) { return static_cast<char>(std::tolower(static_cast<unsigned char>(c))); }

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, ','), word) > 0;
}

}  // namespace

std::vector<std::string> words_of(std::string_view identifier) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < identifier.size(); ++i) {
    const char c = identifier[i];
    const bool starts_word = i > 0 && is_upper(c) &&
                             (!is_upper(identifier[i - 1]) ||
                              (i + 1 < identifier.size() && is_lower(identifier[i + 1])));
    if ((c == '_' || starts_word) && !words.back().empty()) words.emplace_back();
    if (c != '_') words.back() += lower(c);
  }
  if (words.size() > 1 && words.back().empty()) words.pop_back();
  return words;
}

bool has_word(std::string_view identifier, std::string_view words) {
  return std::ranges::any_of(words_of(identifier),
                             [&](const std::string& word) { return is_among(word, words); });
}

bool ends_with_word(std::string_view identifier, std::string_view words) {
  return is_among(words_of(identifier).back(), words);
}

Prose::Prose(std::string_view comment) {
  for (const char c : comment) {
    const bool is_blank = std::string_view("/*`\t\r\n ").find(c) != kNowhere;
    if (!is_blank) {
      text_ += c == '\\' ? '@' : lower(c);
    } else if (!text_.empty() && text_.back() != ' ') {
      text_ += ' ';
    }
  }
}

bool Prose::says(std::string_view phrases) const {
  return std::ranges::any_of(
      split(phrases, ','), [&](std::string_view phrase) { return text_.find(phrase) != kNowhere; });
}

bool Prose::names(std::string_view identifier) const {
  std::string name(identifier);
  std::ranges::transform(name, name.begin(), lower);
  for (size_t at = text_.find(name); at != kNowhere && !name.empty();
       at = text_.find(name, at + 1)) {
    if ((at == 0 || !is_in_name(text_[at - 1])) && !is_in_name(text_[at + name.size()]))
      return true;
  }
  return false;
}

Prose Prose::about(std::string_view identifier) const {
  std::string found;
  for (const std::string_view section : split(text_, '@')) {
    const bool is_entry = section.starts_with("param");
    const std::string_view entry =
        trim(section.substr(std::min(section.find_first_of(" ]"), section.size() - 1) + 1));
    if (is_entry && Prose(entry.substr(0, entry.find(' '))).names(identifier))
      found += std::string(entry) + ". ";
    for (const std::string_view sentence :
         is_entry ? std::vector<std::string_view>() : split(section, '.')) {
      if (Prose(sentence).names(identifier)) found += std::string(sentence) + ". ";
    }
  }
  return Prose(found);
}

std::string leading_comments(std::string_view source) {
  std::string comments;
  bool is_in_block = false;
  for (const std::string_view untrimmed : split(source, '\n')) {
    const std::string_view line =
        trim(untrimmed.substr(untrimmed.starts_with("\xef\xbb\xbf") ? 3 : 0));
    is_in_block = is_in_block || line.starts_with("/*");
    if (is_in_block || line.starts_with("//")) {
      comments += std::string(line) + "\n";
    } else if (!line.empty() && !line.starts_with('#')) {
      break;
    }
    is_in_block = is_in_block && line.find("*/") == kNowhere;
  }
  return comments;
}

}  // namespace bindsan
