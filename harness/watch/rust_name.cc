#include "harness/watch/rust_name.h"

#include <array>
#include <string_view>
#include <utility>

namespace bindsan::watch {

std::string rust_name(const std::string& symbol) {
  constexpr size_t kHashDigits = 16;
  constexpr auto kEscapes =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"_$LT$", "<"},
                                                                    {"$LT$", "<"},
                                                                    {"$GT$", ">"},
                                                                    {"$RF$", "&"},
                                                                    {"$C$", ","},
                                                                    {"$u20$", " "},
                                                                    {"_$u7b$", "{"},
                                                                    {"$u7b$", "{"},
                                                                    {"$u7d$", "}"},
                                                                    {"..", "::"}});
  const size_t hash = symbol.rfind("::h");
  if (hash == std::string::npos || symbol.size() - hash != kHashDigits + 3 ||
      symbol.find_first_not_of("0123456789abcdef", hash + 3) != std::string::npos) {
    return symbol;
  }
  std::string name = symbol.substr(0, hash);
  for (const auto& [escape, text] : kEscapes) {
    for (size_t at = 0; (at = name.find(escape, at)) != std::string::npos;)
      name.replace(at, escape.size(), text);
  }
  // In "<Type as Trait>::method", the type is what tells one from another.
  const size_t trait = name.find(" as ");
  if (name.starts_with('<') && trait != std::string::npos && name.rfind(">::") != std::string::npos)
    return name.substr(1, trait - 1) + name.substr(name.rfind(">::") + 1);
  return name;
}

}  // namespace bindsan::watch
