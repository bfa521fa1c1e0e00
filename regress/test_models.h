// Models for tests that need no library to run.
#pragma once

#include <string>

#include "harness/api/model.h"

namespace bindsan {

// Of regress/conventions, which has every kind of type and rule.
const Api& conventions_model();

// Of a header and a profile given as text, as if every function were exported.
Api model_of(const std::string& header, const std::string& profile = "");

}  // namespace bindsan
