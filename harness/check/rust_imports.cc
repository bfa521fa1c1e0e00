#include <fmt/format.h>

#include <algorithm>
#include <set>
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

// The symbol of a #[link_name]; empty if it is computed. LLVM takes a leading byte 1 to mean that
// the name is not to be decorated.
std::string linked_symbol(const SyntaxNode& attribute) {
  std::string_view name = unquoted(attribute.text);
  if (!remove_prefix(name, "\\u{1}")) remove_prefix(name, "\\x01");
  const bool is_plain =
      attribute.text.find('!') == std::string::npos && name.find('\\') == std::string_view::npos;
  return is_plain ? std::string(name) : "";
}

// The name in a #[link]; empty if there is none.
std::string_view linked_library(const SyntaxNode* attribute) {
  if (attribute == nullptr) return "";
  for (std::string_view setting : split(between(attribute->text, '(', ')'), ',')) {
    if (trim(setting).starts_with("name")) return unquoted(setting);
  }
  return "";
}

// `type` without the "*const", "&'a mut" or the like that makes it a pointer, if it has one.
bool remove_pointer(std::string_view& type) {
  if (remove_prefix(type, "*const ") || remove_prefix(type, "*mut ")) return true;
  if (!remove_prefix(type, "&")) return false;
  if (type.starts_with('\''))
    type = trim(type.substr(std::min(type.find_first_of(" [("), type.size())));
  remove_prefix(type, "mut ");
  return true;
}

// A pointer to such a type holds a length or a table of methods too.
bool is_unsized(std::string_view type) {
  if (type.starts_with('['))
    return type.find(';', type.find_last_of(']', type.size() - 2) + 1) == std::string_view::npos;
  return type.starts_with("dyn ") || type.starts_with("(dyn ") || type == "str";
}

class RustReader {
 public:
  explicit RustReader(const std::vector<SyntaxNode>& nodes) {
    for_each_item(nodes, false, [&](const SyntaxNode& node, const Attributes& attributes, bool) {
      if (node.rule == "alias") aliases_.emplace(node.name, node.type);
      if (node.rule == "other-type") {
        types_.define(node.text, {});
        own_types_.insert(node.text);
        if (!node.type.empty()) opaque_types_.insert(node.text);
      }
      if (node.rule != "enum") return;
      own_types_.insert(node.name);
      const SyntaxNode* repr = node.type.empty() ? nullptr : find_attribute(attributes, "repr");
      const std::string_view base = repr != nullptr ? between(repr->text, '(', ')') : "";
      types_.define(node.name, types_.find(base == "C" ? "c_int" : base));
    });
  }

  HostImport import_of(const SyntaxNode& function, const Attributes& attributes) const {
    const SyntaxNode* link_name = find_attribute(attributes, "link_name");
    HostImport import{.symbol = link_name != nullptr ? linked_symbol(*link_name) : function.name,
                      .file = function.file,
                      .line = function.line,
                      .result = value_of(function.type.empty() ? "()" : function.type)};
    if (import.symbol.starts_with("r#")) import.symbol.erase(0, 2);
    for (const SyntaxNode& parameter : function.children) {
      if (parameter.rule != "parameter") continue;
      import.params.emplace_back(value_of(parameter.type)).name = parameter.name;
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
    if (++steps > kMostSteps) return {};
    if (remove_pointer(type)) return pointer_to(type, steps);
    if (type.starts_with("extern ") || type.starts_with("unsafe ") || type.starts_with("fn("))
      return {.value = Passed::pointer()};
    const std::string name(simple_name(type));
    if (name == "NonNull" || name == "Box") return pointer_to(between(type, '<', '>'), steps);
    if (name == "Option") {
      const HostValue inner = type_of(between(type, '<', '>'), steps);
      return inner.value.as == Passed::As::Pointer ? inner : HostValue{};
    }
    // An alias such as `type c_long = std::ffi::c_long` means what its name says.
    const auto [first, last] = aliases_.equal_range(name);
    if (first == last || simple_name(first->second) == name) return types_.find(name);
    TypeNames meanings;
    for (auto alias = first; alias != last; ++alias)
      meanings.define(name, type_of(alias->second, steps));
    return meanings.find(name);
  }

  HostValue pointer_to(std::string_view type, int& steps) const {
    const std::string name(simple_name(type));
    // A crate may have a type of its own with one of these names.
    const bool is_string = (name == "CStr" || name == "OsStr" || name == "Path") &&
                           !type.starts_with('*') && !type.starts_with('&') &&
                           !own_types_.contains(name) && !aliases_.contains(name);
    if (is_string || is_unsized(type)) return {.value = {.as = Passed::As::Pointer, .size = 16}};
    if (type.starts_with('[')) type = between(type, '[', ';');
    const Passed pointee = type_of(type, steps).value;
    const bool is_opaque = pointee.as == Passed::As::Unknown && opaque_types_.contains(name);
    return {.value = Passed::pointer(), .pointee = is_opaque ? Passed::nothing() : pointee};
  }

  TypeNames types_{
      {"() !", Passed::nothing()},
      {"bool", Passed::boolean(1)},
      {"i8 u8 c_char c_schar c_uchar", Passed::integer(1)},
      {"i16 u16 c_short c_ushort", Passed::integer(2)},
      {"i32 u32 char c_int c_uint", Passed::integer(4)},
      {"i64 u64 isize usize c_longlong c_ulonglong size_t ssize_t intptr_t uintptr_t ptrdiff_t",
       Passed::integer(8)},
      {"c_long c_ulong", Passed::c_long()},
      {"f32 c_float", Passed::real(4)},
      {"f64 c_double", Passed::real(8)}};
  std::set<std::string> own_types_;
  std::set<std::string> opaque_types_ = {"c_void"};
  std::multimap<std::string, std::string> aliases_;
};

}  // namespace

std::vector<HostImport> read_rust_imports(const std::vector<fs::path>& files) {
  const std::vector<SyntaxNode> nodes = match_syntax("rust.yml", files);
  const RustReader reader(nodes);
  std::vector<HostImport> imports;
  for_each_item(nodes, false, [&](const SyntaxNode& block, const Attributes& outer, bool gated) {
    if (block.rule == "unreadable") imports.push_back({.file = block.file, .line = block.line});
    if (block.rule != "block") return;
    const std::string_view link = linked_library(find_attribute(outer, "link"));
    const auto add = [&](const SyntaxNode& item, const Attributes& attributes, bool conditional) {
      if (item.rule != "import" && item.rule != "unreadable") return;
      HostImport& import = imports.emplace_back(
          item.rule == "import" ? reader.import_of(item, attributes)
                                : HostImport{.file = item.file, .line = item.line});
      // Without #[link], all that is known is that one block is usually for one library.
      import.names_library = !link.empty();
      import.library = link.empty() ? fmt::format("{}:{}", block.file, block.line) : link;
      import.is_conditional = conditional;
    };
    for_each_item(block.children, gated, add);
  });
  return imports;
}

}  // namespace bindsan
