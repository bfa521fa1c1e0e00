// Files that include libtorch take seconds to parse, so what was learnt from them is kept until one
// of the files read, or this program, changes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

class CacheEntry {
 public:
  // `key` holds all else that the content depends on.
  explicit CacheEntry(const std::string& key);

  // Whether the entry is up to date, and `read` took its file without an InputError.
  bool load(const std::function<void(const fs::path&)>& read) const;
  // Does nothing if `write` throws InputError, since a read-only cache only costs time.
  void save(std::vector<std::string> files_read,
            const std::function<void(const fs::path&)>& write) const;

 private:
  fs::path stamps_;
  fs::path content_;
};

}  // namespace bindsan
