#include "harness/api/memory_release.h"

#include "harness/api/place.h"
#include "harness/support/error.h"

namespace bindsan {

MemoryRelease read_memory_release(const Setting* setting, const Api& api,
                                  const std::vector<CField>& params) {
  if (setting == nullptr) return {};
  const auto& text = std::get<std::string>(setting->items.front());
  if (text == "none") return {};
  if (text == "unknown") return {.by = MemoryRelease::By::Unknown};
  if (text == "free") return {.by = MemoryRelease::By::Free};
  const size_t open = text.find('(');
  MemoryRelease release{.by = MemoryRelease::By::Function,
                        .function = api.find_function(text.substr(0, open))};
  if (release.function == kNone || !api.functions[release.function].is_available) {
    throw InputError("{}: there is no function '{}'", setting->origin, text.substr(0, open));
  }
  if (open != std::string::npos) {
    release.allocator =
        sibling_named(params, text.substr(open + 1, text.size() - open - 2), *setting);
  }
  return release;
}

}  // namespace bindsan
