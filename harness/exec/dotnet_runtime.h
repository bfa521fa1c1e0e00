// The .NET runtime, inside this process. There can be only one, and it is never shut down.
#pragma once

#include "harness/api/loading.h"

namespace bindsan {

class DotnetRuntime {
 public:
  // The function that an import is bound to, or null for the runtime's own choice.
  using ImportResolver = const void* (*)(const char* library, const char* function);

  // Throws InputError.
  DotnetRuntime(const Assembly& assembly, ImportResolver resolver);

  // A method of runtime/dotnet/Runner.cs.
  template <typename Signature>
  Signature* entry(const char* name) const {
    return reinterpret_cast<Signature*>(address_of(name));
  }

  // Those that it has started for itself. None of them is missed after a fork of its finalizer.
  size_t threads() const { return threads_; }

 private:
  void* address_of(const char* name) const;

  void* library_ = nullptr;
  void* host_ = nullptr;
  unsigned domain_ = 0;
  size_t threads_ = 0;
};

}  // namespace bindsan
