#include "harness/support/files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "harness/support/error.h"

namespace bindsan {
namespace {

constexpr std::string_view kPartial = ".bindsan-partial";

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace

void require_file(const fs::path& path, std::string_view what) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw InputError("{}: cannot open the {}: {}", path.string(), what, error.message());
  if (!fs::is_regular_file(status)) {
    throw InputError("{}: the {} is not a regular file", path.string(), what);
  }
}

std::string read_file(const fs::path& path, size_t limit) {
  require_file(path, "file");
  const size_t size = fs::file_size(path);
  if (size > limit) throw InputError("{}: larger than the limit of {} bytes", path.string(), limit);
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) {
    throw InputError("{}: cannot read: {}", path.string(), last_system_error());
  }
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  fs::create_directories(fs::absolute(path).parent_path(), error);
  if (error) throw InputError("{}: cannot write: {}", path.string(), error.message());

  const fs::path partial = fmt::format("{}.{}{}", path.string(), gettid(), kPartial);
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
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file() && entry.path().extension() == extension) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

fs::path relative_if_below(const fs::path& file, const fs::path& folder) {
  const fs::path relative = file.lexically_relative(folder);
  return relative.empty() || *relative.begin() == ".." ? file : relative;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::absolute(fs::temp_directory_path() / "bindsan-XXXXXX");
  check_system_call(mkdtemp(name.data()) != nullptr ? 0 : -1, "cannot make a temporary folder");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace bindsan
