#include "harness/support/files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/support/thread_id.h"

namespace bindsan {
namespace {

constexpr std::string_view kPartial = ".bindsan-partial";

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace

void require_file(const fs::path& path, std::string_view what, size_t limit) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw InputError("{}: cannot open the {}: {}", path.string(), what, error.message());
  if (!fs::is_regular_file(status)) {
    throw InputError("{}: the {} is not a regular file", path.string(), what);
  }
  if (fs::file_size(path) > limit) {
    throw InputError("{}: larger than the limit of {} MiB", path.string(), limit >> 20);
  }
}

std::string read_file(const fs::path& path, size_t limit) {
  require_file(path, "file", limit);
  std::string content(fs::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) {
    throw InputError("{}: cannot read: {}", path.string(), last_system_error());
  }
  return content;
}

std::string read_text_file(const fs::path& path, size_t limit) {
  std::string text = read_file(path, limit);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw InputError("{}: is UTF-16; save it as UTF-8", path.string());
  return text;
}

std::string source_line(const fs::path& path, size_t line) {
  constexpr size_t kLongest = 200;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return "";
  std::ifstream file(path);
  std::string text;
  for (; line > 0; --line) {
    if (!std::getline(file, text)) return "";
  }
  return std::string(trim(text).substr(0, kLongest));
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  fs::create_directories(fs::absolute(path).parent_path(), error);
  if (error) throw InputError("{}: cannot write: {}", path.string(), error.message());

  const fs::path partial = fmt::format("{}.{}{}", path.string(), thread_id(), kPartial);
  std::ofstream stream(partial, std::ios::binary);
  stream << content;
  stream.close();
  if (!stream || std::rename(partial.c_str(), path.c_str()) != 0) {
    const std::string cause = last_system_error();
    fs::remove(partial, error);
    throw InputError("{}: cannot write: {}", path.string(), cause);
  }
}

void remove_partial_files(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().native().ends_with(kPartial)) fs::remove(entry, ignored);
  }
}

std::vector<fs::path> list_files(const fs::path& path, std::string_view extension) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (entry.path().extension() == extension && entry.is_regular_file()) {
        files.push_back(entry.path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("{}: cannot read all of the folder: {}", path.string(),
                     error.code().message());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> files_in(const std::vector<fs::path>& paths, std::string_view extension) {
  std::vector<fs::path> all;
  for (const fs::path& path : paths) {
    const std::vector<fs::path> files = list_files(path, extension);
    if (files.empty()) throw InputError("{}: holds no *{} file", path.string(), extension);
    all.insert(all.end(), files.begin(), files.end());
  }
  return all;
}

fs::path relative_if_below(const fs::path& file, const fs::path& folder) {
  const fs::path relative = file.lexically_relative(folder);
  return relative.empty() || *relative.begin() == ".." ? file : relative;
}

TemporaryFolder::TemporaryFolder() {
  const char* setting = std::getenv("TMPDIR");
  const fs::path parent = setting != nullptr && *setting != '\0' ? setting : "/tmp";
  std::string name = fs::absolute(parent / "bindsan-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError("{}: cannot make a temporary folder: {}", parent.string(),
                     last_system_error());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace bindsan
