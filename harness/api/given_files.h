// Reads the files of --file, and keeps those that are too large to stand in a program.
#pragma once

#include <vector>

#include "harness/api/given_file.h"
#include "harness/support/files.h"

namespace bindsan {

// A program holds all bytes of a file up to this size, and refers to a larger one.
constexpr size_t kLargestInlineFile = size_t{64} << 10;
constexpr size_t kMostFiles = 1000;

GivenFile given_file(std::string name, std::string bytes);

// Each path is a file, or a folder of them. Throws InputError.
std::vector<GivenFile> read_given_files(const std::vector<fs::path>& paths);

// Copies the large ones into an output folder, where its programs find them.
void store_given_files(const std::vector<GivenFile>& files, const fs::path& out);

// Adds those that are stored in an output folder, as far as the limits allow.
void add_stored_files(std::vector<GivenFile>& files, const fs::path& out);

}  // namespace bindsan
