#include "harness/api/selection.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/api/profile.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

bool serves_a_handle(const Api& api, int function) {
  return std::ranges::any_of(api.handles, [&](const HandleType& type) {
    return type.release == function || type.copy == function || type.read == function;
  });
}

}  // namespace

void skip_selected(Api& api, const std::vector<std::string>& patterns) {
  for (const std::string& text : patterns) {
    Pattern pattern;
    pattern.add(text);
    bool has_match = false;
    for (int i = 0; i < std::ssize(api.functions); ++i) {
      Function& function = api.functions[i];
      if (!pattern.matches(function.name)) continue;
      has_match = true;
      if (function.is_callable() && !serves_a_handle(api, i)) function.skip_reason = kLeftOutByUser;
    }
    if (!has_match) throw InputError("--skip {}: no function has such a name", text);
  }
}

void aim_at_selected(Api& api, const std::vector<std::string>& patterns) {
  if (patterns.empty()) return;
  Pattern pattern;
  for (const std::string& text : patterns) pattern.add(text);
  for (Function& function : api.functions) function.is_aimed = pattern.matches(function.name);
  // A release function is tested by whatever makes its handle.
  for (Function& function : api.functions) {
    for (const HandleResult& result : function.handle_results()) {
      const int release = api.handles[result.handle].release;
      if (release != kNone && pattern.matches(api.functions[release].name))
        function.is_aimed = true;
    }
  }
  if (std::ranges::none_of(api.functions, [](const Function& function) {
        return function.is_aimed && function.is_callable() && function.releases == kNone;
      })) {
    throw InputError("--only {}: no function that can be called has such a name",
                     fmt::join(patterns, " "));
  }
}

}  // namespace bindsan
