#pragma once

#include <vector>

#include "harness/report/output_folder.h"

namespace bindsan {

// The observations of those output folders, and the sums of their counts. Throws InputError.
Report merge_reports(const std::vector<fs::path>& shards);

// Saves the files of the merged observations and all corpora. Returns the size of the corpus.
size_t merge_files(const std::vector<fs::path>& shards, const Report& merged,
                   const OutputFolder& out);

}  // namespace bindsan
