#include "regress/operators/library.h"

bool sample::has_faults() { return true; }
