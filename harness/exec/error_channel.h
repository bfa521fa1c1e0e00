// Asks the binding whether a call failed, in the way that the model says.
#pragma once

#include <string_view>

#include "harness/exec/error_text.h"
#include "harness/exec/host.h"
#include "harness/exec/record.h"

namespace bindsan {

// Gives a call its status object, if it takes one. take_error() releases it.
void make_status(Host& host, Record& arguments);

// Whether the call that has just returned on this thread failed. Takes and releases the error.
bool take_error(Host& host, int function, Record& arguments, const void* result, ErrorText& text);

}  // namespace bindsan
