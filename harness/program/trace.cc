#include "harness/program/trace.h"

#include <fmt/ranges.h>

#include <ranges>

#include "harness/support/hash.h"

namespace bindsan {

std::string format_result(const CallTrace& call) {
  constexpr size_t kNumbersShown = 8;
  constexpr size_t kLongest = 200;
  if (call.code) return fmt::format("error {}", *call.code);
  if (call.outcome != Outcome::Ok) return call.outcome == Outcome::Error ? "error" : "skipped";
  std::string text = "ok";
  for (const double number : call.numbers | std::views::take(kNumbersShown))
    text += fmt::format(" {}", number);
  for (const std::string& string : call.strings) text += fmt::format(" {:?}", string);
  if (!call.data.empty()) text += " " + call.data;
  if (call.numbers.size() <= kNumbersShown && text.size() <= kLongest) return text;
  const uint64_t digest =
      hash_pair(hash_text(text), hash_text({reinterpret_cast<const char*>(call.numbers.data()),
                                            call.numbers.size() * sizeof(double)}));
  return fmt::format("{} ... #{:08x}", text.substr(0, kLongest), static_cast<uint32_t>(digest));
}

}  // namespace bindsan
