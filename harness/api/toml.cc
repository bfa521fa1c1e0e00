#include "harness/api/toml.h"

#include <algorithm>

#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// toml++ limits the nesting of brackets, but recurses without a bound on a dotted key.
void limit_dots(std::string_view text, const std::string& name) {
  constexpr int kMostDots = 1000;
  size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (std::ranges::count(line, '.') > kMostDots)
      throw InputError("{}:{}: past the limit of {} dots in a line", name, number, kMostDots);
  }
}

}  // namespace

toml::table parse_toml(std::string_view text, const std::string& name) {
  limit_dots(text, name);
  try {
    return toml::parse(text, name);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}", name, error.source().begin.line, error.description());
  }
}

}  // namespace bindsan
