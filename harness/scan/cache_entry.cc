#include "harness/scan/cache_entry.h"

#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

std::string this_program() { return fs::read_symlink("/proc/self/exe"); }

// One line for each file, which changes when the file does.
std::string stamps_of(const std::vector<std::string>& files) {
  std::string text;
  for (const std::string& file : files) {
    std::error_code missing;
    text +=
        fmt::format("{} {}\t{}\n", fs::last_write_time(file, missing).time_since_epoch().count(),
                    fs::file_size(file, missing), file);
  }
  return text;
}

}  // namespace

CacheEntry::CacheEntry(const std::string& key)
    : stamps_(cache_folder() / fmt::format("{:016x}.stamps", hash_text(this_program() + key))),
      content_(fs::path(stamps_).replace_extension("scanned")) {}

bool CacheEntry::load(const std::function<void(const fs::path&)>& read) const {
  try {
    const std::string recorded = read_file(stamps_);
    std::vector<std::string> files;
    for (const std::string_view line : split(trim(recorded), '\n')) {
      files.emplace_back(line.substr(line.find('\t') + 1));
    }
    if (files.empty() || stamps_of(files) != recorded) return false;
    read(content_);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void CacheEntry::save(std::vector<std::string> files_read,
                      const std::function<void(const fs::path&)>& write) const {
  files_read.push_back(this_program());
  try {
    write(content_);
    write_file(stamps_, stamps_of(files_read));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace bindsan
