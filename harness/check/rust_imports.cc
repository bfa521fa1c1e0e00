#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "harness/check/host_import.h"
#include "harness/check/syntax.h"

namespace bindsan {
namespace {

using Attributes = std::vector<const SyntaxNode*>;

const SyntaxNode* find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &SyntaxNode::name);
  return found == attributes.end() ? nullptr : *found;
}

bool is_conditional(const Attributes& attributes) {
  return std::ranges::any_of(
      attributes, [](const SyntaxNode* attribute) { return attribute->name.starts_with("cfg"); });
}

// Calls visit(item, its attributes, whether it is conditional). Attributes are not part of their
// item, but stand before it.
template <typename Visit>
void for_each_item(std::span<const SyntaxNode> nodes, bool under_condition, const Visit& visit) {
  Attributes attributes;
  for (const SyntaxNode& node : nodes) {
    if (node.rule == "attribute") {
      attributes.push_back(&node);
      continue;
    }
    if (node.rule == "conditional-module") {
      for_each_item(node.children, true, visit);
    } else {
      visit(node, attributes, under_condition || is_conditional(attributes));
    }
    attributes.clear();
  }
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(prefix.size()));
  return true;
}

std::string_view between(std::string_view text, char open, char close) {
  const size_t begin = text.find(open) + 1;
  return trim(text.substr(begin, text.rfind(close) - begin));
}

class Reader {
 public:
  explicit Reader(const std::vector<SyntaxNode>& nodes) {
    for_each_item(nodes, false, [&](const SyntaxNode& node, const Attributes& attributes, bool) {
      if (node.rule == "alias") aliases_.emplace(node.name, node.type);
      if (node.rule == "other-type") types_.define(node.text, {});
      if (node.rule != "enum") return;
      const SyntaxNode* repr = node.type.empty() ? nullptr : find_attribute(attributes, "repr");
      const std::string_view base = repr != nullptr ? between(repr->text, '(', ')') : "";
      types_.define(node.name, types_.find(base == "C" ? "c_int" : base));
    });
  }

  HostImport import_of(const SyntaxNode& function, const Attributes& attributes) const {
    const SyntaxNode* link_name = find_attribute(attributes, "link_name");
    HostImport import{
        .symbol = link_name != nullptr ? std::string(unquoted(link_name->text)) : function.name,
        .file = function.file,
        .line = function.line,
        .result = value_of(function.type.empty() ? "()" : function.type)};
    if (import.symbol.starts_with("r#")) import.symbol.erase(0, 2);
    for (const SyntaxNode& parameter : function.children) {
      import.params.push_back(value_of(parameter.type));
      if (parameter.type.empty()) import.has_plain_signature = false;
    }
    return import;
  }

 private:
  HostValue value_of(std::string_view type) const {
    int steps = 0;
    HostValue value = type_of(type, steps);
    value.spelling = type;
    return value;
  }

  HostValue type_of(std::string_view type, int& steps) const {
    constexpr int kMostSteps = 256;  // Aliases may go round in circles.
    // A slice or a trait object is two words, and a tuple has no C layout.
    if (++steps > kMostSteps || type.find("dyn ") != std::string_view::npos) return {};
    if (remove_prefix(type, "*const ") || remove_prefix(type, "*mut ") ||
        remove_prefix(type, "&mut ") || remove_prefix(type, "&")) {
      if (type == "str" || type.starts_with('[')) return {};
      return {.value = Passed::pointer(), .pointee = type_of(type, steps).value};
    }
    if (type.starts_with("extern ") || type.starts_with("unsafe ") || type.starts_with("fn("))
      return {.value = Passed::pointer()};
    const std::string name(simple_name(type));
    if (name == "Option") {
      const HostValue inner = type_of(between(type, '<', '>'), steps);
      return inner.value == Passed::pointer() ? inner : HostValue{};
    }
    // An alias such as `type c_long = std::ffi::c_long` means what its name says.
    const auto [first, last] = aliases_.equal_range(name);
    if (first == last || simple_name(first->second) == name) return types_.find(name);
    TypeNames meanings;
    for (auto alias = first; alias != last; ++alias)
      meanings.define(name, type_of(alias->second, steps));
    return meanings.find(name);
  }

  TypeNames types_{
      {"()", {.as = Passed::As::Void}},
      {"bool", Passed::boolean(1)},
      {"i8 u8 c_char c_schar c_uchar", Passed::integer(1)},
      {"i16 u16 c_short c_ushort", Passed::integer(2)},
      {"i32 u32 char c_int c_uint", Passed::integer(4)},
      {"i64 u64 isize usize c_longlong c_ulonglong size_t ssize_t intptr_t uintptr_t ptrdiff_t",
       Passed::integer(8)},
      {"c_long c_ulong", Passed::c_long()},
      {"f32 c_float", Passed::real(4)},
      {"f64 c_double", Passed::real(8)},
      {"NonNull Box", Passed::pointer()}};
  std::multimap<std::string, std::string> aliases_;
};

}  // namespace

std::vector<HostImport> read_rust_imports(const std::vector<fs::path>& files) {
  const std::vector<SyntaxNode> nodes = match_syntax("rust.yml", files);
  const Reader reader(nodes);
  std::vector<HostImport> imports;
  for_each_item(nodes, false, [&](const SyntaxNode& block, const Attributes& outer, bool gated) {
    if (block.rule != "block") return;
    // Without #[link], all that is known is that one block is usually for one library.
    const SyntaxNode* link = find_attribute(outer, "link");
    const std::string library = link != nullptr ? std::string(unquoted(link->text))
                                                : fmt::format("{}:{}", block.file, block.line);
    for_each_item(block.children, gated,
                  [&](const SyntaxNode& item, const Attributes& attributes, bool conditional) {
                    if (item.rule != "import") return;
                    HostImport& import = imports.emplace_back(reader.import_of(item, attributes));
                    import.library = library;
                    import.is_conditional = conditional;
                  });
  });
  return imports;
}

}  // namespace bindsan
