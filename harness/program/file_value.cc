#include "harness/program/file_value.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/api/given_files.h"

namespace bindsan {
namespace {

constexpr std::string_view kMutantPrefix = "mutated-";
// Before the bytes that each edit inserts: its offset, and how many it removes and inserts.
using EditHead = std::array<uint32_t, 3>;

std::string_view whole_bytes(const Value& file) {
  return std::string_view(file.text).substr(file.text.find('\0') + 1);
}

// One for each run of changed bytes if nothing has moved, and otherwise one for all.
std::vector<FileEdit> differences(std::string_view old_bytes, std::string_view new_bytes) {
  constexpr size_t kMostEdits = 256;
  const auto next_difference = [&](size_t from) -> size_t {
    return std::ranges::mismatch(old_bytes.substr(from), new_bytes.substr(from)).in1 -
           old_bytes.begin();
  };
  std::vector<FileEdit> edits;
  const auto add = [&](size_t start, size_t old_end, size_t new_end) {
    edits.push_back({.offset = static_cast<uint32_t>(start),
                     .removed = static_cast<uint32_t>(old_end - start),
                     .inserted = new_bytes.substr(start, new_end - start)});
  };
  size_t start = next_difference(0);
  while (old_bytes.size() == new_bytes.size() && edits.size() < kMostEdits) {
    if (start == old_bytes.size()) return edits;
    size_t end = start;
    while (end < old_bytes.size() && old_bytes[end] != new_bytes[end]) ++end;
    add(start, end, end);
    start = next_difference(end);
  }
  const size_t same_end = std::mismatch(old_bytes.rbegin(), old_bytes.rend() - start,
                                        new_bytes.rbegin(), new_bytes.rend() - start)
                              .first -
                          old_bytes.rbegin();
  add(start, old_bytes.size() - same_end, new_bytes.size() - same_end);
  return edits;
}

template <typename Visit>
void for_each_file(const Api& api, const Program& program, const Visit& visit) {
  for (const Call& call : program.calls) {
    walk_arguments(api, call, [&](const Type& /*type*/, const Value& value) {
      if (value.tag == Value::Tag::File) visit(value);
    });
  }
}

}  // namespace

bool takes_file(const Type& type) {
  if (!type.values.empty()) return false;
  if (type.kind != Kind::Array)
    return type.kind == Kind::File || type.kind == Kind::FileContent || type.kind == Kind::String;
  constexpr int64_t kValuesOfByte = 256;
  const Type& element = type.element();
  const Length& length = type.length;
  return element.kind == Kind::Int && element.size == 1 && element.values.empty() &&
         element.max - element.min + 1 >= kValuesOfByte &&
         (length.from == Length::From::Count || (length.from == Length::From::Expression &&
                                                 length.expression.op == Expression::Op::Param));
}

Value whole_file(std::string_view name, std::string_view bytes) {
  Value file{.tag = Value::Tag::File, .integer = kNone};
  file.text.append(name).append(1, '\0').append(bytes);
  return file;
}

Value edited_file(size_t given, const std::vector<FileEdit>& edits) {
  Value file{.tag = Value::Tag::File, .integer = static_cast<int64_t>(given)};
  for (const FileEdit& edit : edits) {
    const EditHead head = {edit.offset, edit.removed, static_cast<uint32_t>(edit.inserted.size())};
    file.text.append(reinterpret_cast<const char*>(head.data()), sizeof head).append(edit.inserted);
  }
  return file;
}

Value unchanged_file(const Api& api, size_t given) {
  const GivenFile& file = api.given_files[given];
  return file.bytes->size() <= kLargestInlineFile ? whole_file(file.name, *file.bytes)
                                                  : edited_file(given, {});
}

std::optional<Value> mutated_file(const Api& api, const Value& file, std::string_view bytes) {
  constexpr size_t kRoomToGrow = 4096;
  const GivenFile* original = original_of(api, file);
  Value mutant;
  if (original != nullptr && bytes.size() > kLargestInlineFile) {
    mutant = edited_file(file.integer, differences(*original->bytes, bytes));
  } else {
    const std::string_view name = file_name(api, file);
    mutant = whole_file(
        std::string(name.starts_with(kMutantPrefix) ? "" : kMutantPrefix).append(name), bytes);
  }
  if (mutant.text.size() > kLargestInlineFile + kRoomToGrow) return std::nullopt;
  return mutant;
}

const GivenFile* original_of(const Api& api, const Value& file) {
  return file.integer == kNone ? nullptr : &api.given_files[file.integer];
}

std::vector<FileEdit> edits_of(const Value& file) {
  std::vector<FileEdit> edits;
  for (std::string_view rest = file.text; file.integer != kNone && !rest.empty();) {
    EditHead head{};
    std::memcpy(head.data(), rest.data(), sizeof head);
    edits.push_back(
        {.offset = head[0], .removed = head[1], .inserted = rest.substr(sizeof head, head[2])});
    rest.remove_prefix(sizeof head + head[2]);
  }
  return edits;
}

std::string_view file_name(const Api& api, const Value& file) {
  if (const GivenFile* original = original_of(api, file)) return original->name;
  return std::string_view(file.text).substr(0, file.text.find('\0'));
}

std::string file_bytes(const Api& api, const Value& file) {
  const GivenFile* original = original_of(api, file);
  if (original == nullptr) return std::string(whole_bytes(file));
  std::string bytes;
  bytes.reserve(original->bytes->size() + file.text.size());
  size_t copied = 0;
  for (const FileEdit& edit : edits_of(file)) {
    bytes.append(*original->bytes, copied, edit.offset - copied).append(edit.inserted);
    copied = size_t{edit.offset} + edit.removed;
  }
  bytes.append(*original->bytes, copied);
  return bytes;
}

bool is_mutant(const Api& api, const Value& file) {
  return file.integer != kNone ? !file.text.empty()
                               : file_name(api, file).starts_with(kMutantPrefix);
}

bool has_mutant(const Api& api, const Program& program) {
  bool found = false;
  for_each_file(api, program, [&](const Value& file) { found = found || is_mutant(api, file); });
  return found;
}

std::optional<size_t> size_of_files(const Api& api, const Program& program) {
  std::optional<size_t> total;
  for_each_file(api, program, [&](const Value& file) {
    const GivenFile* original = original_of(api, file);
    total = total.value_or(0) + (original != nullptr ? *original->bytes : whole_bytes(file)).size();
  });
  return total;
}

}  // namespace bindsan
