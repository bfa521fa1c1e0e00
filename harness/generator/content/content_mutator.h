// Mutates the files and strings of a program.
#pragma once

#include "harness/generator/content/byte_mutator.h"
#include "harness/program/program.h"

namespace bindsan {

// Whether an argument is a file, or a string that may be any other.
bool is_content(const Type& type, const Value& value);

// Gives a parameter a file, and its size to any other parameter that states it.
void pass_file(const Api& api, Call& call, size_t param, Value file);

// Changes one argument that is content. False if nothing has come of it. The call may be invalid
// afterwards.
bool mutate_content(const Api& api, Call& call, size_t param, const Clues& clues, Random& random);

}  // namespace bindsan
