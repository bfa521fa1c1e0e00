// What the calls of a program gave back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bindsan {

enum class Outcome : uint8_t {
  Skipped,  // A correct host could not make the call: a handle is absent, or a length is absurd.
  Ok,
  Error,
};

// In the order of the call's outputs.
struct CallTrace {
  Outcome outcome = Outcome::Skipped;
  std::string error;
  std::vector<double> numbers;
  std::vector<std::string> strings;
  size_t handles = 0;
  uint32_t allocations = 0;
  // Where results are compared: the tensor that the call has read, or an untyped buffer's bytes.
  std::string data;
  std::optional<int64_t> code;  // That a failed call has returned.
};

// A short line, which is another for another result. The wording of an error is no part of it.
std::string format_result(const CallTrace& call);

}  // namespace bindsan
