// Turns the body of one function into plain data.
#pragma once

#include <clang-c/Index.h>

#include <functional>
#include <string>

#include "harness/infer/source/syntax.h"

namespace bindsan {

// Gives Node::callee for a function that is called.
using FollowCallee = std::function<std::string(CXCursor)>;

// The types that it uses are put in `implementation`.
Node lower_body(CXCursor function, Implementation& implementation, const FollowCallee& follow);

}  // namespace bindsan
