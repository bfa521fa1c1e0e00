// A table of signatures says where a binding's functions take and give handles, and no more. It is
// C, but for lines of the form "RESULT (PARAMETERS): NAME...", which declare each of those names.
// Indented lines hold further names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bindsan::watch {

std::string header_from_signatures(std::string_view table);

// The comment by which a table says which build of the library it is for.
std::string exports_line(std::vector<std::string> exports);

}  // namespace bindsan::watch
