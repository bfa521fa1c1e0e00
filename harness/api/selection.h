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

// What releases, copies or reads a handle is spared, since no program can do without it.
void skip_selected(Api& api, const std::vector<std::string>& patterns);

// For a message, why the pattern matches no function. Empty if it matches one.
std::string mismatch_of(const Api& api, const std::string& text);

// With no patterns, all stay aimed at. Throws InputError if that leaves nothing to call.
void aim_at_selected(Api& api, const std::vector<std::string>& patterns);

}  // namespace bindsan
