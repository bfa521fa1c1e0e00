// Finds the libtorch that a library will load, and all that it takes to run the two in a worker.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/api/target.h"

namespace bindsan {

// The folder with the real files of that libtorch. Nothing if the library does not link libtorch.
// Throws InputError if it does, and none is to be found.
std::optional<fs::path> libtorch_folder_of(const fs::path& library);

// Fills in target.loading, with those plug-ins built if bindsan's own are for another version.
// `include_folders` are the user's, for a libtorch that has no headers. Throws InputError.
void prepare_loading(Target& target, const fs::path& libtorch_folder,
                     const std::vector<fs::path>& include_folders,
                     const std::vector<std::string>& plugins);

// What a worker answers to these steps of an inspection, after the target's preloads.
std::string ask_worker(const Target& target, const std::vector<std::string>& steps);

}  // namespace bindsan
