// The text format of programs, which docs/programs.md describes.
#pragma once

#include <string>
#include <string_view>

#include "harness/api/model.h"
#include "harness/program/program.h"
#include "harness/support/files.h"

namespace bindsan {

constexpr std::string_view kProgramExtension = ".bsan";
constexpr std::string_view kVersionLine = "bindsan 1\n";
constexpr size_t kLargestProgram = size_t{1} << 20;  // Bytes of text.
constexpr size_t kMostVariables = 2000;

// The whole file: the version line, then a line for each call. The program is valid.
std::string format_program(const Api& api, const Program& program);

// The same without the version line.
std::string format_calls(const Api& api, const Program& program);

// A value with Tag::File, as it stands in a program.
std::string format_file(const Api& api, const Value& file);

// The result is valid. Throws InputError, whose message starts with `name` and the line.
Program parse_program(const Api& api, std::string_view text, std::string_view name = "program");

Program read_program(const Api& api, const fs::path& path);

}  // namespace bindsan
