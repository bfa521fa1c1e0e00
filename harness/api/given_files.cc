#include "harness/api/given_files.h"

#include <algorithm>

#include "harness/support/error.h"
#include "harness/support/hash.h"

namespace bindsan {
namespace {

constexpr const char* kStoreFolder = "files";
constexpr size_t kLargestFile = size_t{60} << 20;  // With its edits, a worker can still write it.
constexpr size_t kMostBytes = size_t{200} << 20;
constexpr size_t kLongestName = 200;
constexpr size_t kHashPrefix = 17;

// What is hidden, such as .git, is left out.
std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end && found.size() <= kMostFiles; entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code unreadable; entry->is_regular_file(unreadable)) {
      found.push_back(*entry);
    }
  }
  if (error) throw InputError("{}: cannot be read: {}", folder.string(), error.message());
  std::ranges::sort(found);
  return found;
}

size_t total_size(const std::vector<GivenFile>& files) {
  size_t total = 0;
  for (const GivenFile& file : files) total += file.bytes->size();
  return total;
}

void add_once(std::vector<GivenFile>& files, GivenFile file) {
  if (std::ranges::count(files, file.stored_name, &GivenFile::stored_name) == 0)
    files.push_back(std::move(file));
}

}  // namespace

GivenFile given_file(std::string name, std::string bytes) {
  // Its end is kept, since the extension may choose a format.
  if (name.size() > kLongestName) name.erase(0, name.size() - kLongestName);
  std::string stored_name = fmt::format("{:016x}-{}", hash_text(bytes), name);
  return {.name = std::move(name),
          .stored_name = std::move(stored_name),
          .bytes = std::make_shared<const std::string>(std::move(bytes))};
}

std::vector<GivenFile> read_given_files(const std::vector<fs::path>& paths) {
  std::vector<fs::path> all;
  size_t total = 0;
  for (const fs::path& path : paths) {
    std::error_code missing;
    const std::vector<fs::path> found =
        fs::is_directory(path, missing) ? files_below(path) : std::vector{path};
    if (found.empty()) throw InputError("{}: the folder has no files", path.string());
    for (const fs::path& file : found) {
      require_file(file, "file", kLargestFile);
      total += fs::file_size(file);
      all.push_back(file);
    }
    if (all.size() > kMostFiles || total > kMostBytes) {
      throw InputError("{}: --file takes at most {} files, of {} MiB together", path.string(),
                       kMostFiles, kMostBytes >> 20);
    }
  }
  std::vector<GivenFile> files;
  for (const fs::path& file : all)
    add_once(files, given_file(file.filename(), read_file(file, kLargestFile)));
  return files;
}

void store_given_files(const std::vector<GivenFile>& files, const fs::path& out) {
  for (const GivenFile& file : files) {
    const fs::path copy = out / kStoreFolder / file.stored_name;
    if (file.bytes->size() > kLargestInlineFile && !fs::exists(copy)) write_file(copy, *file.bytes);
  }
}

void add_stored_files(std::vector<GivenFile>& files, const fs::path& out) {
  if (std::error_code missing; !fs::is_directory(out / kStoreFolder, missing)) return;
  for (const fs::path& path : files_below(out / kStoreFolder)) {
    const std::string name = path.filename();
    const size_t size = fs::file_size(path);
    if (name.size() <= kHashPrefix || name[kHashPrefix - 1] != '-' || size > kLargestFile ||
        files.size() == kMostFiles || total_size(files) + size > kMostBytes)
      continue;
    GivenFile file = given_file(name.substr(kHashPrefix), read_file(path));
    if (file.stored_name == name) add_once(files, std::move(file));
  }
}

}  // namespace bindsan
