#include "regress/hosts/signature_table.h"

#include <fmt/ranges.h>

#include <map>

#include "harness/api/call_plan.h"
#include "harness/scan/symbols.h"
#include "harness/watch/planner.h"
#include "harness/watch/signatures.h"

namespace bindsan {
namespace {

using watch::holds_kind;

// Throws this.
struct Indescribable {};

class SignatureWriter {
 public:
  SignatureWriter(const Api& api, const watch::Routine& routine) : api_(api), routine_(routine) {
    for (const Param& param : routine.params) {
      if (param.type.kind != Kind::Array || !holds_kind(param.type, Kind::Handle)) continue;
      if (!is_counted(param.type) || param.source != Source::Program) throw Indescribable();
      counts_.try_emplace(param.type.length.param, counts_.size() + 1);
    }
  }

  std::string write() const {
    std::vector<std::string> params;
    params.reserve(routine_.params.size());
    for (int i = 0; i < std::ssize(routine_.params); ++i) params.push_back(parameter(i));
    return fmt::format("{} ({})", plain(routine_.result.type), fmt::join(params, ", "));
  }

 private:
  // All that is passed as an integer and holds no handle is alike to `watch`.
  std::string plain(const Type& type) const {
    if (type.kind == Kind::Handle) return api_.handles[type.handle].name;
    if (type.kind == Kind::Struct || holds_kind(type, Kind::Handle)) throw Indescribable();
    if (type.kind == Kind::Void) return "void";
    if (type.kind == Kind::Address) return "void*";
    return type.kind == Kind::Float ? "double" : "long";
  }

  std::string callback(const Type& type, int index) const {
    if (type.callback == CallbackKind::Deleter) return "void (*deleter)(long)";
    if (type.callback == CallbackKind::Allocator) {
      const Type& element = type.members.back().type.element();
      return element.kind == Kind::Handle
                 ? fmt::format("{}* (*allocator{})(long)", plain(element), index)
                 : "long";
    }
    std::vector<std::string> params;
    params.reserve(type.members.size());
    for (const Param& member : type.members) {
      const bool is_owned =
          member.type.kind == Kind::Handle && member.type.ownership == Ownership::Owned;
      if (is_owned && member.name == "return") throw Indescribable();
      params.push_back(plain(member.type) +
                       (is_owned ? fmt::format(" owned{}", params.size()) : ""));
    }
    return fmt::format("{} (*{}hook{})({})", params.back(),
                       type.lifetime.until == Lifetime::Until::Return ? "" : "kept_", index,
                       fmt::join(params.begin(), params.end() - 1, ", "));
  }

  std::string parameter(int index) const {
    const Param& param = routine_.params[index];
    const Type& type = param.type;
    if (counts_.contains(index)) {
      return fmt::format("{} count{}", type.size == sizeof(int) ? "int" : "long",
                         counts_.at(index));
    }
    if (type.kind == Kind::Callback) return callback(type, index);
    if (type.lifetime.until == Lifetime::Until::Deleter) return "void* data";
    if (type.kind == Kind::Address ||
        (!type.members.empty() && type.kind != Kind::Struct && !holds_kind(type, Kind::Handle)))
      return "long";
    if (type.kind == Kind::Array) {
      // One count may serve several arrays, which then need names of their own.
      return fmt::format("{}* items{}_{}", plain(type.element()), counts_.at(type.length.param),
                         index);
    }
    if (type.kind == Kind::Pointer && param.source == Source::Output)
      return fmt::format("{}* out{}", plain(type.element()), index);
    return plain(type);
  }

  const Api& api_;
  const watch::Routine& routine_;
  std::map<int, size_t> counts_;  // The number of each parameter that counts handles.
};

std::string wrapped(std::string line, const std::vector<std::string>& words) {
  constexpr size_t kWidth = 120;
  std::string text;
  for (const std::string& word : words) {
    if (line.size() + word.size() >= kWidth) text += std::exchange(line, " ") + "\n";
    line += " " + word;
  }
  return text + line + "\n";
}

}  // namespace

std::string signature_table(const Target& target) {
  const Api api = target.model();
  std::map<std::string, std::vector<std::string>> functions;  // By signature.
  for (const watch::Routine& routine : watch::make_plan(target, api).routines) {
    try {
      if (routine.mode == watch::Routine::Mode::Modelled)
        functions[SignatureWriter(api, routine).write()].push_back(routine.name);
    } catch (const Indescribable&) {  // NOLINT(bugprone-empty-catch): it is outside the model then.
    }
  }
  std::string text = "// Written by regress/hosts/signature_table.cc.\n" +
                     watch::exports_line(exported_functions(dynamic_symbols(target.library)));
  for (const HandleType& handle : api.handles)
    text += fmt::format("typedef struct {0}_object* {0};\n", handle.name);
  text += fmt::format("char* {}();\n", api.functions[api.errors.poll].name);
  for (const auto& [signature, names] : functions) text += wrapped(signature + ":", names);
  return text;
}

}  // namespace bindsan
