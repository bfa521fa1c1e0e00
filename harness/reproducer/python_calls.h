// The calls of a program of operators, as Python.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/program/program.h"

namespace bindsan {

// A literal for any bytes.
std::string python_string(std::string_view bytes);

std::string python_variable(const Api& api, const Program& program, int variable);

// The statements for one call, which leave what an operator returns in `result`. Each new tensor
// goes through the function `wrapper`, if one is named.
std::vector<std::string> python_statements(const Api& api, const Program& program, size_t call,
                                           std::string_view wrapper);

}  // namespace bindsan
