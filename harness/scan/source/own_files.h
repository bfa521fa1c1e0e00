// Tells a binding's own code, which is followed into, from the libraries that it uses.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "harness/support/files.h"

namespace bindsan {

class OwnFiles {
 public:
  // They are the files below these canonical folders.
  explicit OwnFiles(std::set<fs::path> folders) : folders_(std::move(folders)) {}

  const std::set<fs::path>& folders() const { return folders_; }

  bool contains(const std::string& file) {
    const auto [entry, is_new] = known_.try_emplace(file, false);
    if (is_new && !file.empty()) {
      std::error_code missing;
      const fs::path path = fs::weakly_canonical(file, missing);
      entry->second = std::ranges::any_of(folders_, [&](const fs::path& folder) {
        return relative_if_below(path, folder).is_relative();
      });
    }
    return entry->second;
  }

 private:
  std::set<fs::path> folders_;
  std::map<std::string, bool> known_;
};

}  // namespace bindsan
