#pragma once

#include <string>
#include <vector>

#include "harness/api/model.h"
#include "harness/exec/runtime.h"
#include "harness/support/files.h"

namespace bindsan {

// The files that programs name, all inside the scratch folder. Each program finds them as new,
// whatever earlier ones wrote.
class SampleFiles {
 public:
  // The runtime writes the samples that are not in `scratch` already.
  SampleFiles(const Api& api, const Runtime& runtime, const fs::path& scratch);

  void start_program();
  const std::string& path(size_t file);
  // A new copy each time, so that one which the library has mapped stays as it is.
  std::string path_of_copy(std::string_view name, std::string_view bytes) const;
  const std::string& content(size_t file) const { return files_[file].content; }

 private:
  struct File {
    std::string path;
    std::string content;
    bool is_restored = false;
  };

  std::vector<File> files_;
  fs::path copies_;  // Their folder.
};

}  // namespace bindsan
