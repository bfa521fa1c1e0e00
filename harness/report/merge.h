#pragma once

#include <vector>

#include "harness/report/output_folder.h"

namespace bindsan {

// Copies the corpora and findings of the output folders `shards` into `out`, which may be one of
// them, and returns their joint report. Throws InputError.
Report merge_shards(const std::vector<fs::path>& shards, const OutputFolder& out);

}  // namespace bindsan
