// Turns a program's values into the C arguments of one call.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/exec/host.h"
#include "harness/exec/record.h"
#include "harness/program/program.h"

namespace bindsan {

// Outputs start as this byte, so that those left unwritten show.
constexpr auto kUnwrittenByte = std::byte{0xa5};

class ArgumentWriter {
 public:
  // A handle for which there is no value is the ledger entry `subject`.
  ArgumentWriter(Host& host, int function, bool misuse, int subject)
      : host_(host), function_(function), misuse_(misuse), subject_(subject) {}

  // `values` has one for each member, or none. False if a correct host could not make the call.
  bool write(Record& record, std::span<const Value> values);

  // The ledger entries that the call takes over.
  const List<int>& consumed() const { return consumed_; }

 private:
  // One member of a record, and the value for it.
  struct Argument {
    Record& record;
    const Param& param;
    Record::Member& member;
  };

  bool write_member(const Argument& argument, const Value& value);
  bool write_value(const Argument& argument, const Type& type, const Value& value, void* place);
  bool write_struct(const Type& type, const Value& value, void* place);
  bool write_handle(const Argument& argument, const Type& type, int entry, void* place);
  bool write_array(const Argument& argument, const Type& type, const Value& value, void* place);
  bool write_bytes(const Argument& argument, const Type& type, std::string_view bytes, void* place);
  bool write_file(const Argument& argument, const Type& type, const Value& file, void* place);
  bool write_output(const Argument& argument);
  bool write_callback(const Argument& argument, const Value& value);
  std::byte* lend_block(const Argument& argument, const Type& type, const Block& block,
                        void* place);
  Loan loan_for(const Argument& argument, const Type& type, size_t size) const;
  std::byte* lend(const Argument& argument, const Type& type, size_t size, void* place);

  Host& host_;
  int function_;
  bool misuse_;
  int subject_;
  List<int> consumed_;
};

}  // namespace bindsan
