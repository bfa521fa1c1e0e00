// Recognises __FILE__ and __LINE__ in compiled code. They change when the code does not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/scan/code/disassembler.h"
#include "harness/scan/code/image.h"

namespace bindsan {

bool is_source_file(std::string_view text);

// "failed at a.cc" for "failed at /src/a.cc:12".
std::string without_places(std::string_view text);

// Whether the text is how AddressSanitizer lists a frame's variables, such as "1 32 12 3 a:8".
bool is_frame_description(std::string_view text);

// Sets to zero each constant that is only passed to an error function, after a source file's name.
void erase_line_arguments(std::vector<Instruction>& code, const Image& image);

}  // namespace bindsan
