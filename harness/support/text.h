#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bindsan {

// The pieces of `text` between separators. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view trim(std::string_view text);

std::string_view first_line(std::string_view text);

// A C++ symbol or type name as people write it. Any other name is returned as it is.
std::string demangle(const char* name);

// A C++ function's name without its return type, template arguments and parameters.
std::string short_symbol(std::string_view symbol);

std::string lower_case(std::string_view text);

bool mentions_any(std::string_view text, const std::vector<std::string>& words);

// `text` with control characters other than newline written as \xNN, so that what a library says
// cannot drive the terminal.
std::string printable(std::string_view text);

// " (did you mean X?)" if one of `known` is a likely spelling of `word`, else nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

// "1 call", "2 calls", "1,200 calls".
std::string counted(size_t count, std::string_view noun);

// "1,200".
std::string grouped(size_t number);

}  // namespace bindsan
