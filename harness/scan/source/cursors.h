// Questions about statements, expressions and declarations that libclang does not answer in one
// call.
#pragma once

#include <clang-c/Index.h>

#include <optional>
#include <string>
#include <vector>

namespace bindsan {

using Cursors = std::vector<CXCursor>;

std::string name_of(CXCursor cursor);

bool is_expression(CXCursor cursor);

// The children that can be executed.
Cursors parts_of(CXCursor parent);

std::optional<int64_t> constant_of(CXCursor expression);

// A reference through which a number or a pointer can be changed. It is lowered as a pointer.
bool is_alias(CXType declared);
bool is_alias(CXCursor variable);

bool never_returns(CXCursor function);

}  // namespace bindsan
