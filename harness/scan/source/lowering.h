// Turns the functions of a parsed source file into plain data.
#pragma once

#include "harness/infer/source/syntax.h"
#include "harness/scan/clang_unit.h"
#include "harness/scan/source/own_files.h"

namespace bindsan {

// The functions that it defines, and the templates and methods of the binding that they call.
Implementation lower_unit(const ClangUnit& unit, OwnFiles& own_files);

}  // namespace bindsan
