// What the reading of an implementation needs to know of its types.
#pragma once

#include <clang-c/Index.h>

#include <string>

#include "harness/infer/source/syntax.h"

namespace bindsan {

// Canonical, and without any reference.
CXType value_type(CXCursor expression);

// See Node::stride.
int64_t stride_of(CXType type);

bool is_integer_type(CXType type);

// Of a pointer or a reference.
bool refers_to_mutable(CXType type);

// The name of the class or enum that a type is, refers to or points to, even through a smart
// pointer; or nothing. Its bases or enumerators are put in `implementation`.
std::string record_type(CXType type, Implementation& implementation);

}  // namespace bindsan
