// Gets a call past the check that has refused it.
#pragma once

#include "harness/generator/error_clues.h"

namespace bindsan {

// One small change, mostly of the sort that the message asks for. It may well be the wrong one.
void repair_call(CallEditor& call, const ErrorClues& clues, ValueMaker& values, Random& random);

}  // namespace bindsan
