#pragma once

#include <nlohmann/json.hpp>

#include "harness/support/error.h"
#include "harness/support/files.h"

namespace bindsan {

using Json = nlohmann::ordered_json;

// Returns what `convert` makes of the text of a file. If either fails, throws InputError, which
// says that the file is not `what`.
template <typename Convert>
auto read_json_text(const std::string& text, const fs::path& file, std::string_view what,
                    Convert convert) {
  // Copying and printing a value recurse.
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) throw InputError("it is nested more than {} deep", kDeepest);
    return true;
  };
  try {
    return convert(Json::parse(text, limit_depth));
  } catch (const std::exception& error) {
    throw InputError("{}: is not {}: {}", file.string(), what, error.what());
  }
}

template <typename Convert>
auto read_json_file(const fs::path& file, std::string_view what, Convert convert) {
  return read_json_text(read_text_file(file), file, what, convert);
}

}  // namespace bindsan
