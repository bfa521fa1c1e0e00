#include "harness/exec/sample_files.h"

#include <utility>

#include "harness/support/random.h"

namespace bindsan {
namespace {

constexpr size_t kLargestSample = size_t{4} << 30;

std::string garbage() {
  constexpr size_t kSize = 256;
  Random random(0);
  std::string bytes(kSize, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.next());
  return bytes;
}

}  // namespace

SampleFiles::SampleFiles(const Api& api, const Runtime& runtime, const fs::path& scratch)
    : copies_(scratch / "given") {
  for (const Code& code : api.files.codes) {
    File& file = files_.emplace_back(File{.path = scratch / code.name});
    if (files_.size() <= kBasicFiles) continue;
    file.content = fs::exists(file.path) ? read_file(file.path, kLargestSample)
                                         : runtime.sample(code.name, scratch);
  }
  files_[kGarbageFile].content = garbage();
}

void SampleFiles::start_program() {
  for (File& file : files_) file.is_restored = false;
}

const std::string& SampleFiles::path(size_t file) {
  File& wanted = files_[file];
  if (!std::exchange(wanted.is_restored, true)) {
    fs::remove_all(wanted.path);
    if (file != kMissingFile) write_file(wanted.path, wanted.content);
  }
  return wanted.path;
}

std::string SampleFiles::path_of_copy(std::string_view name, std::string_view bytes) const {
  const fs::path path = copies_ / name;
  // The library may have put anything in the place of either.
  if (!fs::is_directory(fs::symlink_status(copies_))) fs::remove(copies_);
  fs::remove_all(path);
  write_file(path, bytes);
  return path;
}

}  // namespace bindsan
