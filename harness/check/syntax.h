// Reads source with ast-grep, which holds tree-sitter's grammars.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

// What one rule matched, with the matches that lie inside it.
struct SyntaxNode {
  std::string rule;
  std::string text;
  // What the rule captured as $NAME and $TYPE.
  std::string name;
  std::string type;
  std::string owner;  // The name of the class around it, where a reader needs that.
  std::string file;
  uint32_t line = 0;
  size_t begin = 0;
  size_t end = 0;
  std::vector<SyntaxNode> children;

  // The first child that matched that rule, or null.
  const SyntaxNode* child(std::string_view wanted) const;
};

// The file's text in plain ASCII with LF line ends, whatever its encoding. Declarations of C
// functions lose nothing by that. Throws InputError.
std::string read_source(const fs::path& file);

// The outermost matches in `files`, in source order. `rules` names a file in the rules folder.
std::vector<SyntaxNode> match_syntax(std::string_view rules, const std::vector<fs::path>& files);

// "IntPtr" for "System.IntPtr", "c_int" for "libc::c_int", "Span" for "System.Span<A.B>".
std::string_view simple_name(std::string_view type);

// What stands between the first `open` and the last `close`, trimmed.
std::string_view between(std::string_view text, char open, char close);

// What stands between the outermost double quotes; empty if there are none.
std::string_view unquoted(std::string_view text);

}  // namespace bindsan
