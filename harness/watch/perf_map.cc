#include "harness/watch/perf_map.h"

#include <algorithm>
#include <sstream>

#include "harness/support/text.h"

namespace bindsan::watch {
namespace {

// From "instance void [App] Shop.Cart`1[System.__Canon]::<Add>b__0(int32)[QuickJitted]".
Frame frame_named(std::string_view name) {
  const size_t scope = name.find("::");
  const size_t type = name.substr(0, scope).rfind("] ");
  Frame frame{.module = "jit", .symbol = std::string(name)};
  if (scope != std::string_view::npos && type != std::string_view::npos) {
    const size_t assembly = name.rfind('[', type) + 1;
    frame.module = name.substr(assembly, type - assembly);
    const std::string_view owner = name.substr(type + 2, scope - type - 2);
    frame.symbol = std::string(owner.substr(0, owner.find('[')))
                       .append(name.substr(scope, name.find('(', scope) - scope));
  }
  frame.symbol = plain_name(frame.symbol);
  return frame;
}

}  // namespace

std::string plain_name(std::string name) {
  std::ranges::replace(name, '<', '[');
  std::ranges::replace(name, '>', ']');
  std::ranges::replace(name, ' ', '_');
  return name;
}

PerfMap::PerfMap(std::string_view text) {
  std::istringstream lines{std::string(text)};
  lines >> std::hex;
  uintptr_t start = 0;
  size_t size = 0;
  for (std::string name; lines >> start >> size && std::getline(lines, name);)
    by_start_[start] = {.end = start + size, .name = std::string(trim(name))};
}

std::optional<Frame> PerfMap::find(uintptr_t address) const {
  auto code = by_start_.upper_bound(address);
  if (code == by_start_.begin()) return std::nullopt;
  --code;
  return address < code->second.end ? std::optional(frame_named(code->second.name)) : std::nullopt;
}

}  // namespace bindsan::watch
