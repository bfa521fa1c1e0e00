// Makes the calls of a program whose functions are members of a .NET assembly, as safe C# would.
// runtime/dotnet/Runner.cs holds the objects. There is one in a process.
#pragma once

#include <memory>

#include "harness/exec/run.h"
#include "harness/program/program.h"

namespace bindsan {

struct Host;

class DotnetHost {
 public:
  // The library and its runtime are loaded. Throws InputError.
  explicit DotnetHost(Host& host);
  ~DotnetHost();

  // With `collects`, nothing that the program has made outlives it, so that a leak shows. Otherwise
  // what it has not disposed of waits for a later collection.
  void start_program(bool collects);
  // `trace` may be null.
  CallRecord perform(const Call& call, CallTrace* trace, ErrorText& error);
  void end_program();

  // If the address lies beside an array that a program has passed, it describes the overrun.
  bool explain(uintptr_t address, Fault& fault) const;

  // The threads of the runtime itself.
  size_t own_threads() const;
  // Returns at once.
  void run_on_finalizer_thread(void (*work)());

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace bindsan
