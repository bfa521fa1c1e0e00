#include "harness/cli/config_file.h"

#include "harness/api/toml.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

std::string as_typed(const toml::node& value, const ConfigEntry& entry) {
  return value.visit([&](const auto& typed) -> std::string {
    using Node = decltype(typed);
    if constexpr (toml::is_string<Node> || toml::is_number<Node> || toml::is_boolean<Node>) {
      return fmt::to_string(*typed);
    } else {
      throw InputError("{}: '{}' must be a text, a number, true or false, or a list of texts",
                       entry.origin, entry.key);
    }
  });
}

}  // namespace

std::vector<ConfigEntry> read_config(const fs::path& file) {
  constexpr size_t kLargest = size_t{1} << 20;
  std::vector<ConfigEntry> entries;
  for (const auto& [key, node] : parse_toml(read_text_file(file, kLargest), file)) {
    ConfigEntry& entry = entries.emplace_back(
        ConfigEntry{.key = std::string(key.str()),
                    .origin = fmt::format("{}:{}", file.string(), key.source().begin.line)});
    if (const toml::array* list = node.as_array()) {
      for (const toml::node& item : *list) entry.values.push_back(as_typed(item, entry));
    } else {
      entry.values.push_back(as_typed(node, entry));
    }
  }
  return entries;
}

}  // namespace bindsan
