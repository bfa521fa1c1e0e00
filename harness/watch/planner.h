#pragma once

#include "harness/api/target.h"
#include "harness/watch/plan.h"

namespace bindsan::watch {

// `api` is the model of `target`. Throws InputError.
Plan make_plan(const Target& target, const Api& api);

}  // namespace bindsan::watch
