// bindsan.toml: the options that a project gives to every command, under their long names.
#pragma once

#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

struct ConfigEntry {
  std::string key;
  std::vector<std::string> values;  // As they would be typed.
  std::string origin;               // FILE:LINE.
};

// Throws InputError.
std::vector<ConfigEntry> read_config(const fs::path& file);

}  // namespace bindsan
