// Values with Tag::File: a file of the user's, or bytes that were made from one.
//
// A small file is held whole, so that a program which uses it needs nothing else. A large one is
// held as the index of one of Api::given_files, and the edits to it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/program/program.h"

namespace bindsan {

struct FileEdit {
  uint32_t offset = 0;  // In the original. Each edit lies after the one before.
  uint32_t removed = 0;
  std::string_view inserted;
};

// As a path, as bytes or as text.
bool takes_file(const Type& type);

Value whole_file(std::string_view name, std::string_view bytes);
Value edited_file(size_t given, const std::vector<FileEdit>& edits);
// Whichever of the two suits its size.
Value unchanged_file(const Api& api, size_t given);
// The same file with other bytes, and marked as a mutant. Nothing if a program cannot hold it.
std::optional<Value> mutated_file(const Api& api, const Value& file, std::string_view bytes);

// Null if it is held whole.
const GivenFile* original_of(const Api& api, const Value& file);
// They point into `file`.
std::vector<FileEdit> edits_of(const Value& file);
std::string_view file_name(const Api& api, const Value& file);
std::string file_bytes(const Api& api, const Value& file);
bool is_mutant(const Api& api, const Value& file);

bool has_mutant(const Api& api, const Program& program);
// Of all the program's files, before any edits. Nothing if it has none.
std::optional<size_t> size_of_files(const Api& api, const Program& program);

}  // namespace bindsan
