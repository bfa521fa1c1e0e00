#include "harness/exec/record.h"

#include "harness/exec/host.h"
#include "harness/exec/invocation.h"

namespace bindsan {

Record::Record(Host& host, std::span<const Param> params) : CallInMemory(params), host_(host) {
  for (size_t i = 0; i < params.size(); ++i) members_[i] = {.entry = kNone};
}

Record::Record(Host& host, std::span<const Param> fields, void* base) : Record(host, fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    members_[i].place = static_cast<std::byte*>(base) + fields[i].offset;
  }
}

// Working a length out again might call the binding.
std::optional<size_t> Record::count_in(int param) {
  return members_[param].count != 0 ? members_[param].count : CallInMemory::count_in(param);
}

std::optional<int64_t> Record::query(int function, int param) {
  if (params()[param].type.kind != Kind::Handle || members_[param].entry == kNone)
    return std::nullopt;
  const Results results = invoke_on(host_, function, members_[param].entry);
  return results.first_integer ? results.first_integer : results.first_address;
}

}  // namespace bindsan
