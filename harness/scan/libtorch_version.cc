#include "harness/scan/libtorch_version.h"

#include <sys/stat.h>

#include <regex>

namespace bindsan {
namespace {

// Empty if there is none.
fs::path version_header(const fs::path& include_folder) {
  for (const char* name : {"headeronly/version.h", "csrc/api/include/torch/version.h"}) {
    std::error_code unreadable;
    fs::path header = include_folder / "torch" / name;
    if (fs::is_regular_file(header, unreadable)) return header;
  }
  return {};
}

// Installers keep a file's time of modification, and cannot keep its time of change.
bool is_unchanged_since(const fs::path& file, const fs::path& built) {
  struct stat first{};
  struct stat second{};
  return stat(file.c_str(), &first) == 0 && stat(built.c_str(), &second) == 0 &&
         std::tie(first.st_ctim.tv_sec, first.st_ctim.tv_nsec) <=
             std::tie(second.st_mtim.tv_sec, second.st_mtim.tv_nsec);
}

}  // namespace

std::optional<Libtorch> libtorch_with_headers_in(const fs::path& include_folder) {
  const fs::path header = version_header(include_folder);
  const std::string text = header.empty() ? "" : read_file(header);
  std::smatch major;
  std::smatch minor;
  if (!std::regex_search(text, major, std::regex("TORCH_VERSION_MAJOR (\\d+)")) ||
      !std::regex_search(text, minor, std::regex("TORCH_VERSION_MINOR (\\d+)"))) {
    return std::nullopt;
  }
  return Libtorch{.prefix = fs::canonical(fs::absolute(include_folder).parent_path()),
                  .version = major.str(1) + "." + minor.str(1)};
}

std::optional<Libtorch> libtorch_built_with(const fs::path& binding) {
  constexpr size_t kLargestBinding = size_t{1} << 28;
  if (fs::file_size(binding) > kLargestBinding) return std::nullopt;
  const std::string bytes = read_file(binding, kLargestBinding);
  const size_t end = bytes.find("/include/c10/");
  if (end == std::string::npos) return std::nullopt;
  const size_t begin = bytes.find_last_of(std::string_view("\"\0", 2), end) + 1;
  const fs::path prefix = bytes.substr(begin, end - begin);
  if (!prefix.is_absolute() || !is_unchanged_since(version_header(prefix / "include"), binding))
    return std::nullopt;
  return libtorch_with_headers_in(prefix / "include");
}

std::optional<Libtorch> libtorch_holding(const fs::path& library) {
  if (library.filename() != "libc10.so") return std::nullopt;
  return libtorch_with_headers_in(fs::canonical(library).parent_path().parent_path() / "include");
}

}  // namespace bindsan
