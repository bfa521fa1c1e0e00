// Takes a call that works, and breaks one condition that its kernel may rely on. All others still
// hold, so it gets past their checks.
#pragma once

#include "harness/generator/call_editor.h"

namespace bindsan {

void break_one_condition(CallEditor& call, ValueMaker& values, Random& random);

}  // namespace bindsan
