// What each name in Python sources is assigned, from the matches of rules/python.yml.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/check/syntax.h"

namespace bindsan {

class PythonNames {
 public:
  struct Binding {
    const SyntaxNode* target = nullptr;
    const SyntaxNode* value = nullptr;  // Null if only a run would show it.
  };

  // Keeps pointers into `nodes`.
  explicit PythonNames(const std::vector<SyntaxNode>& nodes);

  // The bindings that `use`, a name or a member, may see. A function is bound to what it returns.
  std::vector<Binding> find(const SyntaxNode& use) const;
  // Those of a name that another module defines.
  std::vector<Binding> find_exported(const std::string& name, const SyntaxNode& use) const;

  // Whether it stands in a branch of an `if` or a `try`.
  bool is_conditional(const SyntaxNode& node) const;

  const std::vector<Binding>& member_assignments() const { return member_assignments_; }
  const std::vector<const SyntaxNode*>& calls() const { return calls_; }

 private:
  void visit(const SyntaxNode& node, const SyntaxNode* parent);
  void assign(const SyntaxNode& target, const SyntaxNode* value);
  const SyntaxNode* enclosing(const SyntaxNode& node,
                              std::initializer_list<std::string_view> rules) const;
  const SyntaxNode* scope_of(const SyntaxNode& node) const;
  std::vector<Binding> reaching(std::vector<Binding> bindings, const SyntaxNode& use) const;

  std::unordered_map<const SyntaxNode*, const SyntaxNode*> parents_;
  std::map<std::string, std::vector<Binding>> bindings_;
  std::vector<Binding> member_assignments_;
  std::vector<const SyntaxNode*> calls_;
};

}  // namespace bindsan
