// Like an extension of Python, this variant has symbols that only the interpreter defines.
#include "regress/operators/library.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void* PyExc_RuntimeError;
extern "C" void PyErr_SetNone(void* type);
// NOLINTEND(readability-identifier-naming)

void sample::notify_host() { PyErr_SetNone(PyExc_RuntimeError); }
