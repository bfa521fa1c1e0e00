// The part of building a model that leaves out what no program could get to.
#include <algorithm>

#include "harness/api/api_builder.h"

namespace bindsan {
namespace {

// The first handle that a call cannot do without and that `made` lacks, or null.
const Type* missing_input(const Type& type, const std::vector<HandleResult>& made) {
  if (type.nullable || type.kind == Kind::Callback) return nullptr;
  if (type.kind == Kind::Array && type.length.from == Length::From::Count) return nullptr;
  const auto fits = [&](const HandleResult& result) { return result.fits(type); };
  if (type.kind == Kind::Handle && std::ranges::none_of(made, fits)) return &type;
  for (const Param& member : type.members) {
    if (const Type* missing = missing_input(member.type, made)) return missing;
  }
  return nullptr;
}

const Type* missing_input(const Function& function, const std::vector<HandleResult>& made) {
  for (const Param& param : function.params) {
    if (param.source != Source::Program) continue;
    if (const Type* missing = missing_input(param.type, made)) return missing;
  }
  return nullptr;
}

}  // namespace

void skip_unreachable_functions(Api& api) {
  std::vector<HandleResult> made;
  for (size_t known = 1; known != made.size();) {
    known = made.size();
    for (const Function& function : api.functions) {
      if (!function.is_callable() || missing_input(function, made) != nullptr) continue;
      for (const HandleResult& result : function.handle_results()) {
        const auto is_same = [&](const HandleResult& other) {
          return other.handle == result.handle && other.variant == result.variant;
        };
        if (std::ranges::any_of(made, is_same)) continue;
        made.push_back(result);
        for (const int base : api.handles[result.handle].bases) made.push_back({.handle = base});
      }
    }
  }
  for (Function& function : api.functions) {
    if (const Type* missing = function.is_callable() ? missing_input(function, made) : nullptr) {
      function.skip_reason = "nothing makes the " + api.handle_name(*missing) + " that it needs";
      function.blocker = "nothing makes a " + api.handle_name(*missing);
    }
  }
}

}  // namespace bindsan
