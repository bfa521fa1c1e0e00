// A target is a binding with all that was learnt about it. Saved to a file, it lets a worker or
// the libFuzzer target rebuild the model without libclang.
#pragma once

#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/api/model.h"
#include "harness/api/profile.h"
#include "harness/api/selection.h"
#include "harness/support/files.h"

namespace bindsan {

struct Target {
  std::string library;               // An absolute path.
  std::vector<std::string> headers;  // Those that were named.
  std::vector<ProfileSource> profile;
  std::vector<Declaration> declarations;
  std::string schemas;  // In place of those two: its operators, as their runtime lists them.
  // Of the .NET assembly through which it is called, if any.
  std::string members;
  std::vector<ProfileSource> assembly_profile;
  Loading loading;
  bool needs_thread_sanitizer = false;
  std::string sanitizer_problem;  // Why no worker can load it, if none can. It is not saved.
  Selection selection;
  Device device = Device::Cpu;
  std::vector<GivenFile> files;

  // Throws InputError.
  Api model() const;
};

// The plug-in of that name that fits the library's runtime.
fs::path plugin_file(const Loading& loading, std::string_view name, const fs::path& library);

// The content of a target file. A library below `folder` can be moved along with that folder.
std::string pack_target(const Target& target, const fs::path& folder = {});

void save_target(const Target& target, const fs::path& path);

// Throws InputError.
Target load_target(const fs::path& path);

}  // namespace bindsan
