// The parts of the library of operators that its variants replace.
#pragma once

namespace sample {

bool has_faults();
// In the variant that is an extension of Python, it calls the interpreter.
void notify_host();

}  // namespace sample
