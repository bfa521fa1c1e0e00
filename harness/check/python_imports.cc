// ctypes has no declarations as such. Assignments to `argtypes` and `restype`, prototypes and
// calls, anywhere in the sources, together say how a function is called.
#include <algorithm>
#include <set>

#include "harness/check/host_import.h"
#include "harness/check/python_values.h"

namespace bindsan {
namespace {

using Is = PythonValue::Is;

// An assignment to `argtypes` or `restype`.
struct Setting {
  const SyntaxNode* place = nullptr;
  PythonValue value;
};

struct Uses {
  std::vector<Setting> params;
  std::vector<Setting> results;
  const SyntaxNode* call = nullptr;
};

class PythonReader {
 public:
  explicit PythonReader(const std::vector<SyntaxNode>& nodes) : names_(nodes) {
    for (const PythonNames::Binding& assignment : names_.member_assignments()) read(assignment);
    for (const SyntaxNode* call : names_.calls()) read_call(*call);
    for (const auto& [function, uses] : uses_) add_imports(function.first, function.second, uses);
    std::ranges::stable_sort(imports_, {},
                             [](const HostImport& i) { return std::tie(i.file, i.line); });
  }

  std::vector<HostImport> take() { return std::move(imports_); }

  // The names that libraries go by, each with the dot that follows it in a call.
  std::vector<std::string> library_names(const std::vector<SyntaxNode>& nodes) const {
    std::vector<std::string> found;
    for (const SyntaxNode& node : nodes) {
      if (node.rule == "alternative")
        std::ranges::move(library_names(node.children), std::back_inserter(found));
      if (node.rule == "assignment" && !node.children.empty() &&
          evaluate(node, names_).is == Is::Library)
        found.push_back(node.children.front().text + ".");
    }
    return found;
  }

 private:
  HostImport& add(const SyntaxNode& place) {
    return imports_.emplace_back(HostImport{
        .file = place.file, .line = place.line, .is_conditional = names_.is_conditional(place)});
  }

  void read(const PythonNames::Binding& assignment) {
    const SyntaxNode& target = *assignment.target;
    const bool is_result = target.name == "restype";
    if ((!is_result && target.name != "argtypes") || target.children.empty()) return;
    const PythonValue function = evaluate(target.children.front(), names_);
    if (function.is != Is::Function || function.text.empty()) {
      add(target);
      has_unread_result_ |= is_result;
      return;
    }
    libraries_.insert(function.library);
    if (is_result) with_result_.insert(function.text);
    Uses& uses = uses_[{function.library, function.text}];
    std::vector<Setting>& settings = is_result ? uses.results : uses.params;
    // What is added to `argtypes` later makes the first assignment incomplete.
    if (assignment.value == nullptr) settings.clear();
    settings.push_back({&target, assignment.value != nullptr ? evaluate(*assignment.value, names_)
                                                             : PythonValue{}});
  }

  void read_call(const SyntaxNode& call) {
    if (call.children.empty()) return;
    const SyntaxNode& callee = call.children.front();
    if (callee.text == "hasattr" && call.children.back().children.size() == 2)
      optional_.insert(evaluate(call.children.back().children.back(), names_).text);
    if (callee.text == "setattr" && mentions_any(call.text, {"restype", "argtypes"})) {
      add(call);
      has_unread_result_ = true;
    }
    if (const PythonValue made = evaluate(call, names_);
        made.is == Is::Function && !made.type.signature.empty()) {
      HostImport& import = add(call);
      import.symbol = made.text;
      import.library = made.library;
      import.params.assign(made.type.signature.begin(), made.type.signature.end() - 1);
      import.result = made.type.signature.back();
    }
    const PythonValue function = evaluate(callee, names_);
    if (function.is != Is::Function || !function.type.signature.empty() ||
        function.text.starts_with("__"))
      return;
    if (!function.is_loaded && !libraries_.contains(function.library)) return;
    const SyntaxNode*& first = uses_[{function.library, function.text}].call;
    if (first == nullptr || (names_.is_conditional(*first) && !names_.is_conditional(call)))
      first = &call;
  }

  // Without a `restype` the result is an int, unless one may be set where we cannot follow.
  HostValue default_result(const std::string& symbol) const {
    if (has_unread_result_ || with_result_.contains(symbol)) return {};
    return {.spelling = "c_int, for want of a restype",
            .value = Passed::integer(4),
            .use = HostValue::Use::Default};
  }

  // A function that is declared several times, as for several platforms, is imported as often.
  void add_imports(const std::string& library, const std::string& symbol, const Uses& uses) {
    const size_t count = std::max({uses.params.size(), uses.results.size(), size_t{1}});
    for (size_t i = 0; i < count; ++i) {
      const auto nth = [&](const std::vector<Setting>& all) {
        return all.empty() ? nullptr : &all[std::min(i, all.size() - 1)];
      };
      const Setting* params = nth(uses.params);
      const Setting* result = nth(uses.results);
      const Setting* own = i < uses.params.size() ? params : result;
      HostImport& import = add(own != nullptr ? *own->place : *uses.call);
      import.symbol = symbol;
      import.library = library;
      import.is_conditional |= optional_.contains(symbol);
      import.result = result != nullptr ? result->value.type : default_result(symbol);
      import.has_params = params != nullptr && params->value.is == Is::List;
      if (!import.has_params) continue;
      for (const PythonValue& item : params->value.items) import.params.push_back(item.type);
    }
  }

  PythonNames names_;
  std::map<std::pair<std::string, std::string>, Uses> uses_;  // By library and symbol.
  std::set<std::string> libraries_;
  std::set<std::string> with_result_;
  std::set<std::string> optional_;  // The host asks whether they exist.
  bool has_unread_result_ = false;
  std::vector<HostImport> imports_;
};

std::vector<fs::path> mentioning(std::vector<fs::path> files,
                                 const std::vector<std::string>& words) {
  std::erase_if(files,
                [&](const fs::path& file) { return !mentions_any(read_source(file), words); });
  return files;
}

}  // namespace

std::vector<HostImport> read_python_imports(const std::vector<fs::path>& files) {
  // The rules match most expressions, so only the files that can matter are parsed.
  std::vector<std::string> words = {"ctypes", "argtypes", "restype"};
  const std::vector<fs::path> declaring = mentioning(files, words);
  const std::vector<SyntaxNode> nodes = match_syntax("python.yml", declaring);
  PythonReader reader(nodes);
  std::ranges::move(reader.library_names(nodes), std::back_inserter(words));
  const std::vector<fs::path> calling = mentioning(files, words);
  if (calling == declaring) return reader.take();
  const std::vector<SyntaxNode> all_nodes = match_syntax("python.yml", calling);
  return PythonReader(all_nodes).take();
}

}  // namespace bindsan
