// libtorch changes the layout of its classes with each minor version, and neither it nor a binding
// records that version. But the assertions in its headers leave their paths in a binding, and an
// installation keeps its headers beside its libraries.
#pragma once

#include <optional>
#include <string>

#include "harness/support/files.h"

namespace bindsan {

struct Libtorch {
  fs::path prefix;
  std::string version;  // Such as "2.10".
};

// Nothing if that is no folder with libtorch's headers.
std::optional<Libtorch> libtorch_with_headers_in(const fs::path& include_folder);

// Nothing if those headers are gone, or have changed since.
std::optional<Libtorch> libtorch_built_with(const fs::path& binding);

// Nothing unless `library` is a part of libtorch, with its headers.
std::optional<Libtorch> libtorch_holding(const fs::path& library);

}  // namespace bindsan
