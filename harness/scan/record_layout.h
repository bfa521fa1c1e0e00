#pragma once

#include <clang-c/Index.h>

namespace bindsan {

// Whether the sizes of a record's fields alone decide how it is passed by value. That is not so if
// it is empty, packed or over-aligned, or if C++ gives it a base or a copy of its own.
bool is_regular_record(CXType record);

}  // namespace bindsan
