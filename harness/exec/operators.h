// Makes the calls of a program whose functions have schemas. Their plug-in holds the variables.
#pragma once

#include <vector>

#include "harness/exec/run.h"
#include "harness/program/program.h"
#include "harness/runtime/operators_plugin.h"

namespace bindsan {

struct Host;

class Operators {
 public:
  // The library and its runtime are loaded. Throws InputError.
  explicit Operators(Host& host);

  // `trace` may be null.
  CallRecord perform(const Call& call, CallTrace* trace, ErrorText& error);
  void release_all() const;

 private:
  // False if a variable in it was never made.
  bool convert(const Type& type, const Value& value, size_t place);
  BindsanOutcome make_tensor(const Call& call) const;
  BindsanOutcome dispatch(const Call& call, bool describes) const;
  void accuse(const Call& call, const BindsanOutcome& outcome);

  Host& host_;
  const BindsanOperators* plugin_;
  std::vector<const void*> operations_;  // By function.
  // The arguments of the running call, and then the items of their lists.
  std::vector<BindsanValue> values_;
};

}  // namespace bindsan
