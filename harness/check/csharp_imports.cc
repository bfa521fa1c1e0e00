// How .NET marshals each type by default, and what attributes change about that.
#include <algorithm>
#include <optional>

#include "harness/check/host_import.h"
#include "harness/check/syntax.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

TypeNames framework_types(uint32_t bool_size) {
  return TypeNames(
      {{"void", {.as = Passed::As::Void}},
       {"bool Boolean", Passed::boolean(bool_size)},
       {"byte sbyte Byte SByte", Passed::integer(1)},
       {"short ushort Int16 UInt16", Passed::integer(2)},
       {"int uint Int32 UInt32", Passed::integer(4)},
       {"long ulong Int64 UInt64 nint nuint IntPtr UIntPtr", Passed::integer(8)},
       {"CLong CULong", Passed::c_long()},
       {"float Single", Passed::real(4)},
       {"double Double NFloat", Passed::real(8)},
       {"string String StringBuilder SafeHandle HandleRef Delegate Action Span ReadOnlySpan",
        Passed::pointer()}});
}

// Members of UnmanagedType.
const TypeNames& unmanaged_types() {
  static const TypeNames types = TypeNames(
      {{"I1 U1", Passed::integer(1)},
       {"I2 U2 VariantBool", Passed::integer(2)},
       {"I4 U4 Bool Error", Passed::integer(4)},
       {"I8 U8 SysInt SysUInt", Passed::integer(8)},
       {"R4", Passed::real(4)},
       {"R8", Passed::real(8)},
       {"LPStr LPWStr LPTStr LPUTF8Str BStr LPArray LPStruct FunctionPtr", Passed::pointer()}});
  return types;
}

// With or without its namespace and the suffix that C# lets one leave out.
const SyntaxNode* find_attribute(const SyntaxNode& node, std::string_view wanted) {
  for (const SyntaxNode& child : node.children) {
    const std::string_view name = simple_name(child.name);
    if (child.rule == "attribute" && (name == wanted || name == std::string(wanted) + "Attribute"))
      return &child;
    // An attribute list under #if is a node of its own.
    const SyntaxNode* inner = child.rule == "conditional" ? find_attribute(child, wanted) : nullptr;
    if (inner != nullptr) return inner;
  }
  return nullptr;
}

std::string_view named_argument(const SyntaxNode& attribute, std::string_view name) {
  for (const SyntaxNode& argument : attribute.children) {
    const std::string_view text = argument.text;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos && trim(text.substr(0, equals)) == name)
      return trim(text.substr(equals + 1));
  }
  return "";
}

class Reader {
 public:
  explicit Reader(const std::vector<SyntaxNode>& nodes) {
    const bool is_unmarshalled = std::ranges::any_of(nodes, [](const SyntaxNode& node) {
      return simple_name(node.name).starts_with("DisableRuntimeMarshalling");
    });
    types_ = framework_types(is_unmarshalled ? 1 : 4);
    for (const SyntaxNode& node : nodes) define(node);
    for (const SyntaxNode& node : nodes) {
      if (node.rule == "alias") types_.define(node.name, type_of(node.type));
    }
  }

  std::optional<HostImport> import_of(const SyntaxNode& method) const {
    const SyntaxNode* attribute = find_attribute(method, "DllImport");
    if (attribute == nullptr) attribute = find_attribute(method, "LibraryImport");
    if (attribute == nullptr || attribute->children.empty()) return std::nullopt;
    const std::string_view entry = named_argument(*attribute, "EntryPoint");
    HostImport import{.symbol = entry.empty() ? method.name : text_of(entry),
                      .library = text_of(attribute->children.front().text),
                      .file = method.file,
                      .line = method.line,
                      .result = marshalled(method),
                      .has_plain_signature = named_argument(*attribute, "PreserveSig") != "false",
                      .is_conditional = method.child("conditional") != nullptr};
    // A constant from elsewhere still tells libraries apart, but names no function.
    if (import.library.empty()) import.library = attribute->children.front().text;
    if (import.symbol.starts_with('@')) import.symbol.erase(0, 1);
    if (import.symbol.empty()) return std::nullopt;
    for (const SyntaxNode& child : method.children) {
      if (child.rule == "parameter") import.params.push_back(parameter(child));
      if (child.rule == "unreadable" || child.child("unreadable") != nullptr ||
          child.text == "__arglist") {
        import.has_plain_signature = false;
      }
    }
    return import;
  }

 private:
  void define(const SyntaxNode& node) {
    if (node.rule == "enum")
      types_.define(node.text, type_of(node.type.empty() ? "int" : node.type));
    if (node.rule == "reference-type") types_.define(node.text, {.value = Passed::pointer()});
    if (node.rule == "other-type") types_.define(node.text, {});
    if (node.rule != "constant") return;
    std::string& known = constants_.try_emplace(node.name, unquoted(node.text)).first->second;
    if (known != unquoted(node.text)) known.clear();
  }

  // Of a string literal, a nameof or a constant. Empty if it is not known.
  std::string text_of(std::string_view expression) const {
    constexpr std::string_view kNameOf = "nameof(";
    if (expression.find_first_of("+$") != std::string_view::npos) return "";
    if (expression.ends_with('"')) return std::string(unquoted(expression));
    if (expression.starts_with(kNameOf)) {
      expression.remove_suffix(1);
      return std::string(simple_name(expression.substr(kNameOf.size())));
    }
    const auto found = constants_.find(std::string(simple_name(expression)));
    return found == constants_.end() ? "" : found->second;
  }

  HostValue type_of(std::string_view type) const {
    if (type.ends_with('?')) type.remove_suffix(1);
    if (type.starts_with("delegate*")) return {.value = Passed::pointer()};
    if (!type.ends_with('*') && !type.ends_with(']')) return types_.find(simple_name(type));
    const bool is_array = type.ends_with(']');
    const std::string_view inner = trim(type.substr(0, type.find_last_of("*[")));
    const bool is_nested = inner.ends_with('*') || inner.ends_with(']') || inner.ends_with("]?") ||
                           inner.ends_with("*?");
    Passed element = is_nested ? Passed::pointer() : type_of(inner).value;
    // Nothing is marshalled behind a raw pointer.
    if (!is_array && element.as == Passed::As::Bool) element.size = 1;
    return {.value = Passed::pointer(), .pointee = element};
  }

  // Of a parameter, or of a method's result.
  HostValue marshalled(const SyntaxNode& node) const {
    const std::string& spelling = node.type.empty() ? node.text : node.type;
    HostValue type =
        find_attribute(node, "MarshalUsing") != nullptr ? HostValue{} : type_of(spelling);
    const SyntaxNode* attribute = find_attribute(node, "MarshalAs");
    if (attribute != nullptr && !attribute->children.empty()) {
      const bool is_bool = type.value.as == Passed::As::Bool;
      type.value = unmanaged_types().find(simple_name(attribute->children.front().text)).value;
      if (is_bool && type.value.as == Passed::As::Integer) type.value.as = Passed::As::Bool;
      if (const std::string_view element = named_argument(*attribute, "ArraySubType");
          !element.empty()) {
        type.pointee = unmanaged_types().find(simple_name(element)).value;
      }
    }
    type.spelling = spelling;
    return type;
  }

  HostValue parameter(const SyntaxNode& node) const {
    HostValue type = marshalled(node);
    const SyntaxNode* reference = node.child("reference");
    if (reference == nullptr) return type;
    return {.spelling = reference->text + " " + type.spelling,
            .value = Passed::pointer(),
            .pointee = type.value,
            .points_to_one = reference->text == "out"};
  }

  TypeNames types_;
  std::map<std::string, std::string> constants_;
};

}  // namespace

std::vector<HostImport> read_csharp_imports(const std::vector<fs::path>& files) {
  const std::vector<SyntaxNode> nodes = match_syntax("csharp.yml", files);
  const Reader reader(nodes);
  std::vector<HostImport> imports;
  for (const SyntaxNode& node : nodes) {
    if (node.rule != "import") continue;
    if (std::optional<HostImport> import = reader.import_of(node))
      imports.push_back(std::move(*import));
  }
  return imports;
}

}  // namespace bindsan
