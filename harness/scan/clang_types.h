// Turns libclang's cursors and types into plain data.
#pragma once

#include <clang-c/Index.h>

#include <functional>
#include <string>
#include <vector>

#include "harness/api/declaration.h"

namespace bindsan {

// Disposes of `text`.
std::string take_string(CXString text);

void for_each_child(CXCursor parent, std::function<void(CXCursor)> visit);

// `declarer` is the declaration that has this type. It gives the parameters of a function their
// names.
CType describe_type(CXType type, CXCursor declarer);

std::vector<CXCursor> fields_of(CXType record);

}  // namespace bindsan
