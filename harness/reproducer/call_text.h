#pragma once

#include "harness/program/program.h"
#include "harness/reproducer/source.h"

namespace bindsan {

// Writes the calls of a valid program, then the releases that it leaves to the end.
void write_calls(ReproducerSource& source, const Program& program);

// Writes the release of one handle of that type.
void write_release(ReproducerSource& source, int handle, const std::string& value,
                   bool on_finalizer = false);

}  // namespace bindsan
