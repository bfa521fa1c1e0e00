// Narrows a run to some of a binding's functions.
#pragma once

#include <string>
#include <vector>

#include "harness/api/model.h"

namespace bindsan {

constexpr std::string_view kLeftOutByUser = "left out by --skip";

// Patterns of function names.
struct Selection {
  std::vector<std::string> only;
  std::vector<std::string> skip;
};

// What releases, copies or reads a handle is spared, since no program can do without it. Throws
// InputError for a pattern that matches nothing.
void skip_selected(Api& api, const std::vector<std::string>& patterns);

// With no patterns, all stay aimed at. Throws InputError if that leaves nothing to call.
void aim_at_selected(Api& api, const std::vector<std::string>& patterns);

}  // namespace bindsan
