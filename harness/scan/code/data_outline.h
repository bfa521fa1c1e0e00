#pragma once

#include <optional>

#include "harness/scan/code/image.h"
#include "harness/scan/code/outline.h"

namespace bindsan {

// Its name, size and initial value.
Outline outline_variable(const Image& image, const Symbol& variable);

// The `size` bytes that an instruction reads at `address`.
Outline outline_constant(const Image& image, uint64_t address, uint64_t size);

// Data of which only the start is known. Something else begins at `limit`.
Outline outline_unnamed(const Image& image, uint64_t address, uint64_t limit);

// The cases of a switch in `function`, if that is what lies there.
std::optional<Outline> outline_jump_table(const Image& image, const Symbol& function,
                                          uint64_t address, uint64_t limit);

// The data that a table of offsets points to. They count from its start.
std::vector<uint64_t> offset_table_targets(const Image& image, uint64_t address, uint64_t limit);

}  // namespace bindsan
