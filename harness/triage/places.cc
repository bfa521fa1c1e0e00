#include "harness/triage/places.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Each once, so that the depth of a recursion does not matter.
template <typename Name>
std::string joined(const std::vector<Frame>& frames, const Name& name_of_frame) {
  std::vector<std::string> names;
  for (const Frame& frame : frames) {
    if (std::string name = name_of_frame(frame); std::ranges::count(names, name) == 0)
      names.push_back(std::move(name));
  }
  return fmt::to_string(fmt::join(names, " < "));
}

}  // namespace

// One that lies beside a binding starts with the binding's name.
bool is_in_plugin(const Frame& frame) {
  const std::string_view module = file_name(frame.module);
  return module.starts_with("libbindsan-") || module.find(".bindsan-") != std::string::npos;
}

bool is_system_module(const Frame& frame) {
  constexpr auto kModules = std::to_array<std::string_view>(
      {"bindsan-", "libc.so", "libm.so", "libstdc++", "libgcc_s", "libffi", "ld-linux",
       "libcoreclr", "libclrjit", "libSystem.Native"});
  const std::string_view module = file_name(frame.module);
  return module.empty() || is_in_plugin(frame) ||
         std::ranges::any_of(kModules,
                             [&](std::string_view name) { return module.starts_with(name); });
}

bool is_plumbing(const Frame& frame) {
  return is_system_module(frame) || frame.file.find("/include/c++/") != std::string::npos ||
         frame.symbol == "__clang_call_terminate";
}

Places::Places(const Api& api, std::string_view library) : api_(api), library_(library) {}

bool Places::is_in_binding(const Frame& frame) const {
  // The loader may know it by a link, which starts with the same name.
  const auto stem = [](std::string_view path) {
    return file_name(path).substr(0, file_name(path).find('.'));
  };
  std::error_code ignored;
  return frame.module == library_ ||
         (stem(frame.module) == stem(library_) && fs::equivalent(frame.module, library_, ignored));
}

bool Places::is_own_source(const Frame& frame) const {
  static const std::string toolchain = toolchain_folder() / "";
  return frame.line != 0 && is_in_binding(frame) && !frame.file.starts_with(toolchain) &&
         !frame.file.starts_with("/usr/include/") && !frame.file.starts_with("/usr/lib/") &&
         !mentions_any(frame.file, api_.runtime_headers);
}

// A frame with a source line in the binding is inline code from the runtime's headers, which the
// binding answers for.
bool Places::passes_through_kernel(const Stack& stack) const {
  return std::ranges::any_of(stack.frames, [&](const Frame& frame) {
    return (frame.line == 0 || !is_in_binding(frame)) &&
           mentions_any(frame.symbol, api_.kernel_prefixes);
  });
}

bool Places::starts_in_binding(const Stack& stack) const {
  return is_in_binding(stack.frames.front()) && !passes_through_kernel(stack);
}

std::vector<Frame> Places::own_frames(const Stack& stack) const {
  std::vector<Frame> frames = stack.frames;
  const bool has_source =
      std::ranges::any_of(frames, [&](const Frame& frame) { return is_own_source(frame); });
  std::erase_if(frames, [&](const Frame& frame) {
    return has_source ? !is_own_source(frame) : !is_in_binding(frame);
  });
  if (has_source || frames.size() < 2) return frames;
  // One library may hold the runtime too.
  if (passes_through_kernel(stack)) return {frames.back()};
  return {frames.front(), frames.back()};
}

std::string Places::recursion_in(const Stack& stack) const {
  constexpr int kLeastTurns = 8;
  std::map<std::string, int> turns;
  for (const Frame& frame : stack.frames) {
    if (is_in_binding(frame)) ++turns[short_symbol(frame.symbol)];
  }
  std::erase_if(turns, [](const auto& entry) { return entry.second < kLeastTurns; });
  return fmt::to_string(fmt::join(turns | std::views::keys, ", "));
}

std::string format_place(const std::vector<Frame>& frames) {
  return joined(frames, [](const Frame& frame) {
    if (frame.line == 0) return fmt::format("{:#x}", frame.offset);
    return fmt::format("{}:{}:{}", file_name(frame.file), frame.line, frame.column);
  });
}

std::string format_route(const std::vector<Frame>& frames) {
  return joined(frames, [](const Frame& frame) { return short_symbol(frame.symbol); });
}

}  // namespace bindsan
