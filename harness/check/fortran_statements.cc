#include "harness/check/fortran_statements.h"

#include <algorithm>
#include <cctype>

#include "harness/check/syntax.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// The quote that is open after `c`, or zero, given the one that was open before it.
char quote_after(char open, char c) {
  if (open != 0) return c == open ? '\0' : open;
  return c == '"' || c == '\'' ? c : '\0';
}

// The first of `wanted` that stands outside groups and strings, or the size of the text.
size_t find_outside(std::string_view text, std::string_view wanted) {
  int depth = 0;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    quote = quote_after(quote, c);
    if (quote != 0) continue;
    if (depth == 0 && wanted.find(c) != std::string_view::npos) return i;
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
  }
  return text.size();
}

class Joiner {
 public:
  void add_free_line(std::string_view line) {
    line = trim(line);
    if (is_skipped(line)) return;
    if (!is_continued_) {
      start();
    } else if (line.starts_with('&')) {
      line.remove_prefix(1);
    } else {
      append(" ");
    }
    append(line);
    std::string& text = statements_.back().text;
    const size_t last = text.find_last_not_of(' ');
    is_continued_ = last != std::string::npos && text[last] == '&';
    if (is_continued_) text.erase(last);
  }

  // Column 1 marks a comment, and column 6 a continuation.
  void add_fixed_line(std::string_view line) {
    constexpr size_t kMark = 5;
    if (line.find_first_of("cC*") == 0) line = "";
    const bool has_mark = line.find_first_not_of(' ') == kMark && line[kMark] != '0';
    if (is_skipped(has_mark ? "&" : trim(line))) return;
    if (!has_mark || statements_.empty()) start();
    append(line.substr(std::min({line.find('\t'), kMark + 1, line.size()})));
  }

  std::vector<FortranStatement> take() { return std::move(statements_); }

 private:
  bool is_skipped(std::string_view line) {
    ++line_;
    if (!line.starts_with('#')) return line.empty() || line.starts_with('!');
    const std::string_view directive = trim(line.substr(1));
    if (directive.starts_with("if")) ++conditions_;
    if (directive.starts_with("endif") && conditions_ > 0) --conditions_;
    return true;
  }

  void start() {
    statements_.push_back({.line = line_});
    quote_ = 0;
  }

  void append(std::string_view line) {
    for (const char c : line) {
      quote_ = quote_after(quote_, c);
      FortranStatement& statement = statements_.back();
      statement.is_conditional |= conditions_ > 0;
      if (quote_ != 0) {
        statement.text += c;
      } else if (c == '!') {
        return;
      } else if (c == ';') {
        start();
      } else {
        statement.text += c == '\t' ? ' ' : static_cast<char>(std::tolower(c));
      }
    }
  }

  std::vector<FortranStatement> statements_;
  uint32_t line_ = 0;
  int conditions_ = 0;
  char quote_ = 0;
  bool is_continued_ = false;
};

}  // namespace

std::vector<FortranStatement> read_fortran_statements(const fs::path& file) {
  // .f and .for, as against .f90 and later.
  const bool is_fixed = file.extension().string().find_first_of("09") == std::string::npos;
  const std::string source = read_source(file);
  Joiner joiner;
  for (const std::string_view line : split(source, '\n')) {
    if (is_fixed) {
      joiner.add_fixed_line(line);
    } else {
      joiner.add_free_line(line);
    }
  }
  return joiner.take();
}

FortranCursor::FortranCursor(std::string_view text) : rest_(trim(text)) {}

void FortranCursor::advance(size_t length) {
  rest_ = trim(rest_.substr(std::min(length, rest_.size())));
}

std::string_view FortranCursor::word() {
  const auto* const end =
      std::ranges::find_if(rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
  const std::string_view taken(rest_.begin(), end);
  advance(taken.size());
  return taken;
}

std::optional<std::string_view> FortranCursor::group() {
  if (!skip("(") && !skip("[")) return std::nullopt;
  const std::string_view inside = rest_.substr(0, find_outside(rest_, ")]"));
  advance(inside.size() + 1);
  return trim(inside);
}

bool FortranCursor::skip(std::string_view sign) {
  if (!rest_.starts_with(sign)) return false;
  advance(sign.size());
  return true;
}

std::vector<std::string_view> fortran_items(std::string_view list) {
  std::vector<std::string_view> items;
  while (!trim(list).empty()) {
    const size_t comma = find_outside(list, ",");
    items.push_back(trim(list.substr(0, comma)));
    list.remove_prefix(std::min(comma + 1, list.size()));
  }
  return items;
}

}  // namespace bindsan
