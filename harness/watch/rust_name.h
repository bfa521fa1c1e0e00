#pragma once

#include <string>

namespace bindsan::watch {

// A Rust symbol that was demangled as C++, as people write it and without its hash, which changes
// with each build. Any other name is returned as it is.
std::string rust_name(const std::string& symbol);

}  // namespace bindsan::watch
