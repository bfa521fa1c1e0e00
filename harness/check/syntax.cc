#include "harness/check/syntax.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>

#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr size_t kLargestSource = size_t{16} << 20;

SyntaxNode read_match(std::string_view line) {
  using Pointer = nlohmann::json::json_pointer;
  static const Pointer name("/metaVariables/single/NAME/text");
  static const Pointer type("/metaVariables/single/TYPE/text");
  const nlohmann::json match = nlohmann::json::parse(line);
  const nlohmann::json& range = match.at("range");
  return {.rule = match.at("ruleId"),
          .text = match.at("text"),
          .name = match.contains(name) ? match.at(name) : "",
          .type = match.contains(type) ? match.at(type) : "",
          .file = match.at("file"),
          .line = range.at("start").at("line").get<uint32_t>() + 1,
          .begin = range.at("byteOffset").at("start"),
          .end = range.at("byteOffset").at("end")};
}

// Takes the first match from `rest`, and all that it encloses.
SyntaxNode nest(std::span<SyntaxNode>& rest, int depth = 0) {
  constexpr int kDeepest = 200;
  SyntaxNode node = std::move(rest.front());
  if (depth > kDeepest)
    throw InputError("{}:{}: is nested more than {} deep", node.file, node.line, kDeepest);
  rest = rest.subspan(1);
  while (!rest.empty() && rest.front().file == node.file && rest.front().end <= node.end) {
    node.children.push_back(nest(rest, depth + 1));
  }
  return node;
}

}  // namespace

std::string read_source(const fs::path& file) {
  std::string text = read_file(file, kLargestSource);
  constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    std::string narrow;
    const size_t low = text[0] == '\xff' ? 0 : 1;
    for (size_t i = 2; i + 1 < text.size(); i += 2) {
      narrow += text[i + 1 - low] == 0 ? text[i + low] : '_';
    }
    text = std::move(narrow);
  }
  std::ranges::replace_if(text, [](unsigned char c) { return c > '~'; }, '_');
  std::erase(text, '\r');
  return text;
}

const SyntaxNode* SyntaxNode::child(std::string_view wanted) const {
  const auto found = std::ranges::find(children, wanted, &SyntaxNode::rule);
  return found == children.end() ? nullptr : &*found;
}

std::vector<SyntaxNode> match_syntax(std::string_view rules, const std::vector<fs::path>& files) {
  if (files.empty()) return {};
  // ast-grep passes over a file that is not UTF-8, so it is given copies.
  const TemporaryFolder copies;
  for (size_t i = 0; i < files.size(); ++i) {
    write_file(copies.path() / (std::to_string(i) + files[i].extension().string()),
               read_source(files[i]));
  }
  const CommandResult result = run_command(
      {toolchain_folder() / "bin/ast-grep", "scan", "--json=stream", "--no-ignore=vcs",
       "--no-ignore=dot", "--rule", data_folder() / "check/rules" / rules, copies.path()});
  if (result.exit_code != 0) throw std::runtime_error("ast-grep failed: " + result.errors);

  std::vector<SyntaxNode> matches;
  for (const std::string_view line : split(result.output, '\n')) {
    if (line.empty()) continue;
    SyntaxNode& match = matches.emplace_back(read_match(line));
    match.file = files.at(std::stoul(fs::path(match.file).stem()));
  }
  std::ranges::sort(matches, [](const SyntaxNode& a, const SyntaxNode& b) {
    return std::tie(a.file, a.begin, b.end, a.rule) < std::tie(b.file, b.begin, a.end, b.rule);
  });
  std::vector<SyntaxNode> outermost;
  for (std::span rest(matches); !rest.empty();) outermost.push_back(nest(rest));
  return outermost;
}

std::string_view simple_name(std::string_view type) {
  type = type.substr(0, type.find('<'));
  return trim(type.substr(type.find_last_of(".:") + 1));
}

std::string_view between(std::string_view text, char open, char close) {
  const size_t begin = text.find(open) + 1;
  return trim(text.substr(begin, text.rfind(close) - begin));
}

std::string_view unquoted(std::string_view text) {
  const size_t open = text.find('"');
  const size_t close = text.rfind('"');
  return open == close ? "" : text.substr(open + 1, close - open - 1);
}

}  // namespace bindsan
