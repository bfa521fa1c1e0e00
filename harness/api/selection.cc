#include "harness/api/selection.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/api/profile.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// The name that the overloads of a .NET method share stands for them all.
bool is_selected(const Pattern& pattern, const Function& function) {
  return pattern.matches(function.name) || pattern.matches(function.public_name());
}

bool serves_a_handle(const Api& api, int function) {
  if (api.functions[function].builtin != Builtin::None) return true;
  return std::ranges::any_of(api.handles, [&](const HandleType& type) {
    return type.release == function || type.copy == function || type.read == function;
  });
}

Pattern any_of(const std::vector<std::string>& patterns) {
  Pattern pattern;
  for (const std::string& text : patterns) pattern.add(text);
  return pattern;
}

std::string why_none_is_called(const Api& api, const std::vector<std::string>& patterns) {
  for (const Function& function : api.functions) {
    if (function.is_aimed && !function.is_callable())
      return fmt::format("{} is skipped: {}", function.name, function.skip_reason);
  }
  const auto release = std::ranges::find_if(api.functions, &Function::is_aimed);
  return release == api.functions.end()
             ? mismatch_of(api, patterns.front())
             : fmt::format("no function makes the handle that {} releases", release->name);
}

}  // namespace

void skip_selected(Api& api, const std::vector<std::string>& patterns) {
  const Pattern pattern = any_of(patterns);
  for (int i = 0; i < std::ssize(api.functions); ++i) {
    Function& function = api.functions[i];
    if (is_selected(pattern, function) && function.is_callable() && !serves_a_handle(api, i))
      function.skip_reason = kLeftOutByUser;
  }
}

std::string mismatch_of(const Api& api, const std::string& text) {
  const Pattern pattern = any_of({text});
  std::vector<std::string> names;
  for (const Function& function : api.functions) {
    if (is_selected(pattern, function)) return "";
    names.push_back(function.public_name());
  }
  const bool is_list = text.find_first_of(", ") != std::string::npos && !text.ends_with('}');
  return "no function has such a name" +
         (is_list ? "; give the option again for each, or write {a,b}" : suggestion(text, names));
}

void aim_at_selected(Api& api, const std::vector<std::string>& patterns) {
  if (patterns.empty()) return;
  const Pattern pattern = any_of(patterns);
  for (Function& function : api.functions)
    function.is_aimed = function.builtin == Builtin::None && is_selected(pattern, function);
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
    throw InputError("--only {}: {}", fmt::join(patterns, " "), why_none_is_called(api, patterns));
  }
}

}  // namespace bindsan
