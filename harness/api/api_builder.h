#pragma once

#include <vector>

#include "harness/api/declaration.h"
#include "harness/api/model.h"
#include "harness/api/profile.h"
#include "harness/api/selection.h"

namespace bindsan {

// The model has a function for each declaration of the binding. One that cannot be called safely
// has a skip_reason. Throws InputError where the profile contradicts the declarations.
Api build_api(const std::vector<Declaration>& declarations, const Profile& profile,
              const Selection& selection = {});

// What a profile says of the runtime and its files. Throws InputError.
void apply_general_settings(const Settings& general, Api& api);

// Gives a skip_reason to each function that needs a handle which nothing makes.
void skip_unreachable_functions(Api& api);

}  // namespace bindsan
