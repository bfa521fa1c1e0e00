// Evaluates C#'s constant strings, from the matches of rules/csharp.yml.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/check/syntax.h"

namespace bindsan {

class StringConstants {
 public:
  // Keeps pointers into `nodes`.
  explicit StringConstants(const std::vector<SyntaxNode>& nodes);

  // The value of an argument of one of `member`'s attributes. Empty if it is not known.
  std::string text_of(const SyntaxNode& argument, const SyntaxNode& member) const;

 private:
  using Text = std::optional<std::string>;

  Text join(const SyntaxNode& expression, const SyntaxNode& member, int& steps) const;
  Text piece(const SyntaxNode& node, const SyntaxNode& member, int& steps) const;
  std::vector<const SyntaxNode*> meanings(std::string_view name, const SyntaxNode& member) const;

  std::map<std::string, std::vector<const SyntaxNode*>, std::less<>> constants_;
};

}  // namespace bindsan
