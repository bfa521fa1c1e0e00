#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace bindsan {

namespace fs = std::filesystem;

// Throws InputError unless `path` is a regular file of at most `limit` bytes. `what` says what it
// was meant to be.
void require_file(const fs::path& path, std::string_view what, size_t limit = SIZE_MAX);

// Throws InputError if the file cannot be read or holds more than `limit` bytes.
std::string read_file(const fs::path& path, size_t limit = size_t{1} << 28);

// The same for what a person may have written. UTF-16 is refused by name, which parsers do not do.
std::string read_text_file(const fs::path& path, size_t limit = size_t{1} << 28);

// The text of a line, counted from one, without its indentation. Empty if it cannot be read.
std::string source_line(const fs::path& path, size_t line);

// Replaces the file in one step, so that a reader or a kill never leaves half of it. Makes missing
// folders. Throws InputError if it cannot be written.
void write_file(const fs::path& path, std::string_view content);

// Removes what write_file has left in the folder when it was killed.
void remove_partial_files(const fs::path& folder);

// `path` itself, or if it is a folder, the files below it with that extension, sorted.
std::vector<fs::path> list_files(const fs::path& path, std::string_view extension);

// The same for several paths. Throws InputError for a folder that has none.
std::vector<fs::path> files_in(const std::vector<fs::path>& paths, std::string_view extension);

// `file` relative to `folder` if it lies below it, and otherwise as it is. Reads nothing.
fs::path relative_if_below(const fs::path& file, const fs::path& folder);

// A new empty folder, removed with its content on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace bindsan
