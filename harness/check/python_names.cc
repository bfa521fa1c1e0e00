#include "harness/check/python_names.h"

#include <algorithm>
#include <ranges>

namespace bindsan {
namespace {

bool encloses(const SyntaxNode& outer, const SyntaxNode& inner) {
  return outer.file == inner.file && outer.begin <= inner.begin && inner.end <= outer.end;
}

}  // namespace

PythonNames::PythonNames(const std::vector<SyntaxNode>& nodes) {
  for (const SyntaxNode& node : nodes) visit(node, nullptr);
}

void PythonNames::visit(const SyntaxNode& node, const SyntaxNode* parent) {
  parents_[&node] = parent;
  for (const SyntaxNode& child : node.children) visit(child, &node);
  if (node.rule == "call") calls_.push_back(&node);
  if (node.rule == "variable") bindings_[node.text].push_back({&node});
  if (node.rule == "renaming" || node.rule == "class")
    bindings_[node.name].push_back({&node, &node});
  if (node.children.empty()) return;
  if (node.rule == "assignment") assign(node.children.front(), &node.children.back());
  if (node.rule == "update") assign(node.children.front(), nullptr);
  // A list that a method may change is no longer what it was assigned.
  if (node.rule == "member" &&
      (node.name == "append" || node.name == "extend" || node.name == "insert"))
    assign(node.children.front(), nullptr);
  const SyntaxNode* function = node.rule == "return" ? enclosing(node, {"function"}) : nullptr;
  if (function != nullptr) bindings_[function->name].push_back({function, &node});
}

void PythonNames::assign(const SyntaxNode& target, const SyntaxNode* value) {
  if (target.rule == "list") {
    const bool is_paired = value != nullptr && value->rule == "list" &&
                           value->children.size() == target.children.size();
    for (size_t i = 0; i < target.children.size(); ++i)
      assign(target.children[i], is_paired ? &value->children[i] : nullptr);
    return;
  }
  bindings_[target.text].push_back({&target, value});
  if (target.rule == "member") member_assignments_.push_back({&target, value});
}

const SyntaxNode* PythonNames::enclosing(const SyntaxNode& node,
                                         std::initializer_list<std::string_view> rules) const {
  const SyntaxNode* outer = parents_.at(&node);
  while (outer != nullptr && std::ranges::count(rules, outer->rule) == 0)
    outer = parents_.at(outer);
  return outer;
}

// Null for the module. A member such as `self.lib` is shared by the methods of a class.
const SyntaxNode* PythonNames::scope_of(const SyntaxNode& node) const {
  return node.rule == "member" ? enclosing(node, {"class"})
                               : enclosing(node, {"function", "class"});
}

bool PythonNames::is_conditional(const SyntaxNode& node) const {
  return enclosing(node, {"alternative"}) != nullptr;
}

std::vector<PythonNames::Binding> PythonNames::find(const SyntaxNode& use) const {
  const auto found = bindings_.find(use.text);
  if (found == bindings_.end()) return {};
  for (const SyntaxNode* scope = scope_of(use);; scope = scope_of(*scope)) {
    std::vector<Binding> visible = found->second;
    std::erase_if(visible, [&](const Binding& binding) {
      return binding.target->file != use.file || scope_of(*binding.target) != scope;
    });
    if (!visible.empty()) return reaching(std::move(visible), use);
    if (scope == nullptr) break;
  }
  return use.rule == "member" ? std::vector<Binding>() : find_exported(use.text, use);
}

std::vector<PythonNames::Binding> PythonNames::find_exported(const std::string& name,
                                                             const SyntaxNode& use) const {
  const auto found = bindings_.find(name);
  if (found == bindings_.end()) return {};
  std::vector<Binding> exported = found->second;
  std::erase_if(exported, [&](const Binding& binding) {
    return binding.target->file == use.file || scope_of(*binding.target) != nullptr;
  });
  return exported;
}

// Within one function, a binding that is sure to run before the use hides those before it. One
// from another function may have run at any time.
std::vector<PythonNames::Binding> PythonNames::reaching(std::vector<Binding> bindings,
                                                        const SyntaxNode& use) const {
  const SyntaxNode* function = enclosing(use, {"function"});
  std::vector<Binding> seen;
  for (const Binding& binding : std::views::reverse(bindings)) {
    const SyntaxNode& last = binding.value != nullptr ? *binding.value : *binding.target;
    const bool is_in_order =
        binding.target->rule != "function" && enclosing(*binding.target, {"function"}) == function;
    if (is_in_order && last.end > use.begin) continue;
    seen.push_back(binding);
    const SyntaxNode* branch = enclosing(*binding.target, {"alternative"});
    if (is_in_order && (branch == nullptr || encloses(*branch, use))) break;
  }
  return seen;
}

}  // namespace bindsan
