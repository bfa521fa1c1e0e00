#include "harness/check/csharp_constants.h"

#include <algorithm>
#include <functional>

namespace bindsan {

StringConstants::StringConstants(const std::vector<SyntaxNode>& nodes) {
  for (const SyntaxNode& node : nodes) {
    if (node.rule == "constant") constants_[node.name].push_back(&node);
  }
}

std::string StringConstants::text_of(const SyntaxNode& argument, const SyntaxNode& member) const {
  int steps = 0;
  return join(argument, member, steps).value_or("");
}

StringConstants::Text StringConstants::join(const SyntaxNode& expression, const SyntaxNode& member,
                                            int& steps) const {
  constexpr int kMostSteps = 256;  // Constants may go round in circles.
  if (++steps > kMostSteps || expression.children.empty()) return std::nullopt;
  std::string joined;
  for (const SyntaxNode& child : expression.children) {
    const Text text = piece(child, member, steps);
    if (!text) return std::nullopt;
    joined += *text;
  }
  return joined;
}

StringConstants::Text StringConstants::piece(const SyntaxNode& node, const SyntaxNode& member,
                                             int& steps) const {
  const std::string& text = node.text;
  // An escape or a condition.
  if (text.find_first_of("\\?") != std::string::npos) return std::nullopt;
  if (!node.type.empty()) return text;  // The literal part of an interpolated string.
  if (text.starts_with('"') || text.starts_with("@\"")) {
    std::string literal(unquoted(text));
    std::erase(literal, '"');
    return literal;
  }
  if (text.starts_with("nameof") && text.ends_with(')'))
    return std::string(simple_name(between(text, '(', ')')));
  Text agreed;
  for (const SyntaxNode* constant : meanings(text, member)) {
    const Text value = join(*constant, *constant, steps);
    if (!value || (agreed && agreed != value)) return std::nullopt;
    agreed = value;
  }
  return agreed;
}

// Those of the class that is named, or else of the member's own class or file, if there are any.
std::vector<const SyntaxNode*> StringConstants::meanings(std::string_view name,
                                                         const SyntaxNode& member) const {
  const auto found = constants_.find(simple_name(name));
  if (found == constants_.end()) return {};
  std::vector<const SyntaxNode*> all = found->second;
  const auto prefer = [&](const auto& is_nearer) {
    if (std::ranges::any_of(all, is_nearer)) std::erase_if(all, std::not_fn(is_nearer));
  };
  if (const size_t dot = name.rfind('.'); dot != std::string_view::npos) {
    const std::string_view owner = simple_name(name.substr(0, dot));
    std::erase_if(all, [&](const SyntaxNode* c) { return !c->owner.empty() && c->owner != owner; });
  } else {
    prefer([&](const SyntaxNode* constant) { return constant->owner == member.owner; });
  }
  prefer([&](const SyntaxNode* constant) { return constant->file == member.file; });
  return all;
}

}  // namespace bindsan
