// The bindings that `watch` knows without a header, for those who have only a package of one.
#pragma once

#include <string>
#include <vector>

#include "harness/api/target.h"

namespace bindsan::watch {

struct PackagedBinding {
  fs::path profile;
  std::string library;  // A file name.

  // Whether that file has this library's name, with or without a version.
  bool is_in(const fs::path& file) const;
  // In the place of headers. There is no such file if the profile names its own.
  fs::path signatures() const { return fs::path(profile).replace_extension(".signatures"); }
  // Throws InputError.
  Target scan(const fs::path& file) const;
};

std::vector<PackagedBinding> packaged_bindings();

}  // namespace bindsan::watch
