#include "harness/infer/cues.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "harness/api/dtype.h"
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

// Whether a star between these texts is that of "rows * columns" or "rows*columns".
bool is_factor(std::string_view before, std::string_view after) {
  if (before.ends_with(' ') != after.starts_with(' ')) return false;
  before = trim(before);
  after = trim(after);
  return !before.empty() && !after.empty() && (is_in_name(before.back()) || before.back() == ')') &&
         (is_in_name(after.front()) || after.front() == '(');
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_in_name);
}

struct Entry {
  std::string_view direction;
  std::string_view name;
  std::string_view text;
};

// Of "param[out] name text". Its name is empty if the section is no such entry.
Entry entry_in(std::string_view section) {
  constexpr std::string_view kCommand = "param";
  if (!section.starts_with(kCommand)) return {};
  section = trim(section.substr(kCommand.size()));
  const size_t bracket = section.starts_with('[') ? section.find(']') + 1 : 0;
  const std::string_view rest = trim(section.substr(bracket));
  const size_t end = std::ranges::find_if_not(rest, is_in_name) - rest.begin();
  return {.direction = section.substr(0, bracket),
          .name = rest.substr(0, end),
          .text = rest.substr(end)};
}

Entry find_entry(std::string_view text, std::string_view parameter) {
  for (const std::string_view section : split(text, '@')) {
    if (const Entry entry = entry_in(section); entry.name == lower_case(parameter)) return entry;
  }
  return {};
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

std::string dtype_named(const std::string& enumerator) {
  constexpr auto kOtherNames =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"float32", "f32,fp32,float"},
                                                                    {"float64", "f64,fp64,double"},
                                                                    {"float16", "f16,fp16,half"},
                                                                    {"bfloat16", "bf16"},
                                                                    {"int64", "i64,long"},
                                                                    {"int32", "i32,int"},
                                                                    {"int16", "i16,short"},
                                                                    {"int8", "i8"},
                                                                    {"uint8", "u8,byte"},
                                                                    {"uint16", "u16"},
                                                                    {"uint32", "u32"},
                                                                    {"uint64", "u64"}});
  std::string word = words_of(enumerator).back();
  // "ComplexFloat" and "UInt8" end in the name of another type.
  if (has_word(enumerator, "complex,q") && !word.starts_with("complex")) return "";
  if (has_word(enumerator, "u") && word.starts_with("int")) return "u" + word;
  if (has_word(enumerator, "b") && word == "float16") return "bfloat16";
  if (find_dtype(word) != nullptr) return word;
  const auto* const found = std::ranges::find_if(
      kOtherNames, [&](const auto& names) { return has_word(word, names.second); });
  return found == kOtherNames.end() ? "" : std::string(found->first);
}

Prose::Prose(std::string_view comment) {
  bool starts_line = true;
  for (size_t i = 0; i < comment.size(); ++i) {
    const char c = comment[i];
    const std::string_view rest = comment.substr(i + 1);
    // Doxygen's \a, \c and \p only change the type face.
    if ((c == '\\' || c == '@') &&
        (rest.starts_with("a ") || rest.starts_with("c ") || rest.starts_with("p "))) {
      ++i;
      continue;
    }
    const bool multiplies = c == '*' && !starts_line && is_factor(text_, rest);
    const bool is_blank = !multiplies && std::string_view("/*`\t\r\n ").find(c) != kNowhere;
    if (!is_blank) {
      text_ += c == '\\' ? '@' : lower(c);
    } else if (!text_.empty() && text_.back() != ' ') {
      text_ += ' ';
    }
    starts_line = c == '\n' || (starts_line && is_blank);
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

std::vector<Prose> Prose::sentences() const {
  std::vector<Prose> all;
  for (const std::string_view section : split(text_, '@')) {
    if (!entry_in(section).name.empty()) continue;
    for (const std::string_view sentence : split(section, '.')) all.emplace_back(sentence);
  }
  return all;
}

Prose Prose::about(std::string_view identifier) const {
  std::string found = entry_for(identifier).text_ + ". ";
  for (const Prose& sentence : sentences()) {
    if (sentence.names(identifier)) found += sentence.text_ + ". ";
  }
  return Prose(found);
}

Prose Prose::entry_for(std::string_view parameter) const {
  return Prose(find_entry(text_, parameter).text);
}

bool Prose::marks_as_output(std::string_view parameter) const {
  return find_entry(text_, parameter).direction == "[out]";
}

bool Prose::says_after(std::string_view identifier, std::string_view phrases) const {
  return std::ranges::any_of(split(phrases, ','), [&](std::string_view phrase) {
    return names(std::string(identifier) + " " + std::string(phrase));
  });
}

bool Prose::says_before(std::string_view phrases, std::string_view identifier) const {
  return std::ranges::any_of(split(phrases, ','), [&](std::string_view phrase) {
    return names(std::string(phrase) + " " + std::string(identifier));
  });
}

bool Prose::affirms(std::string_view phrases) const {
  return std::ranges::any_of(split(text_, '.'), [&](std::string_view sentence) {
    return std::ranges::any_of(split(phrases, ','), [&](std::string_view phrase) {
      const size_t at = sentence.find(phrase);
      if (at == kNowhere) return false;
      const Prose start(sentence.substr(0, at));
      return !start.names("not") && !start.names("never") && !start.names("no") &&
             !start.says("n't,cannot");
    });
  });
}

bool Prose::affirms_of_all(std::string_view phrases) const {
  return std::ranges::any_of(sentences(), [&](const Prose& sentence) {
    return (sentence.names("each") || sentence.names("every") || sentence.names("all")) &&
           !sentence.says("unless,except") && sentence.affirms(phrases);
  });
}

std::vector<std::string> Prose::words_after(std::string_view phrases) const {
  std::vector<std::string> words;
  for (const std::string_view phrase : split(phrases, ',')) {
    const size_t at = text_.find(phrase);
    if (at == kNowhere) continue;
    const std::string_view rest = std::string_view(text_).substr(at + phrase.size());
    for (std::string_view word : split(rest.substr(0, rest.find_first_of(".;@")), ' ')) {
      word = word.substr(0, word.find(','));
      if (is_identifier(word) && word != "or" && word != "and") words.emplace_back(word);
    }
  }
  return words;
}

std::vector<std::string> quoted_words(std::string_view comment) {
  std::vector<std::string> words;
  const std::vector<std::string_view> pieces = split(comment, '"');
  for (size_t i = 1; i + 1 < pieces.size(); i += 2) {
    if (is_identifier(pieces[i]) && std::ranges::count(words, pieces[i]) == 0)
      words.emplace_back(pieces[i]);
  }
  return words;
}

std::vector<Macro> integer_macros(std::string_view source) {
  constexpr std::string_view kDefine = "#define ";
  std::vector<Macro> macros;
  for (std::string_view line : split(source, '\n')) {
    if (!trim(line).starts_with(kDefine)) continue;
    line = trim(trim(line).substr(kDefine.size()));
    const size_t gap = std::min(line.find_first_of(" \t"), line.size());
    std::string number(line.substr(gap, line.find('/', gap) - gap));
    std::erase_if(number, [](char c) { return std::string_view("() \t\r").find(c) != kNowhere; });
    Macro macro{.name = std::string(line.substr(0, gap))};
    const auto [end, error] =
        std::from_chars(number.data(), number.data() + number.size(), macro.value);
    if (is_identifier(macro.name) && error == std::errc() && *end == '\0')
      macros.push_back(std::move(macro));
  }
  return macros;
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
