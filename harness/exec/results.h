// Takes in what a call gives back, as a host would: reads every byte, enters handles in the
// ledger, and releases strings and arrays.
#pragma once

#include <optional>
#include <span>

#include "harness/exec/host.h"
#include "harness/exec/record.h"

namespace bindsan {

// What the executor wants to know when it calls a function on its own account.
struct Results {
  std::optional<int64_t> first_integer;
  std::optional<int64_t> first_address;
  int first_handle = kNone;  // A ledger entry.
};

class ResultReader {
 public:
  // `variables` are the names that the program gives to the handles. `trace` may be null.
  ResultReader(Host& host, int function, std::span<const int> variables, CallTrace* trace)
      : host_(host), function_(function), variables_(variables), trace_(trace) {}

  // The result at `result`, then the outputs among `arguments`.
  void read_call(Record& arguments, const void* result);
  // One argument that the binding passes to a callback. Returns its ledger entry, if it gets one.
  int read_callback_argument(Record& arguments, size_t index);

  size_t listed_handles() const { return listed_present_; }
  const Results& results() const { return results_; }

 private:
  struct Output {
    Record& record;
    const Param& param;
    bool is_single = false;     // One of Function::single_results.
    bool is_prefilled = false;  // With kUnwrittenByte.
  };

  void read_output(Record& arguments, size_t index);
  void read_value(const Output& output, const Type& type, const void* place);
  void read_elements(const Output& output, const Type& array, const std::byte* elements,
                     size_t count);
  void read_array(const Output& output, const Type& type, std::byte* elements);
  void read_address(const Output& output, const Type& type, std::byte* address);
  void read_number(const Type& type, const void* place);
  int read_handle(const Output& output, const Type& type, uint64_t value);
  void name(const Output& output, int handle, int entry);
  void release(const Output& output, const MemoryRelease& how, void* memory);

  Host& host_;
  int function_;
  std::span<const int> variables_;
  CallTrace* trace_;
  size_t singles_ = 0;
  size_t listed_ = 0;
  size_t listed_present_ = 0;  // Up to the last that is not null.
  Results results_;
};

// The first call on a thread takes milliseconds.
bool is_on_this_stack(uint64_t address);

// `allocator` is passed first if the release function takes one.
void release_memory(Host& host, const MemoryRelease& how, void* memory, void* allocator = nullptr);

}  // namespace bindsan
