// Stands between a .NET wrapper and the C functions that it imports, and checks what it does with
// them: which handles it passes, when its finalizers release them, and whether it asks for errors.
//
// A handle that it has not seen made is never accused, and nor is a released one unless the
// sanitizer says that its memory is free, since a library may hand out one value again.
#pragma once

#include <ffi.h>

#include <array>
#include <deque>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "harness/finding/fault.h"

namespace bindsan {

struct Host;

class Boundary {
 public:
  // `collect` runs the collector and the finalizers, from inside a call.
  Boundary(Host& host, void* library, std::function<void()> collect);

  // What the wrapper is to call for that export. Null if there is none.
  void* resolve(const char* name);

  // Around each call of the wrapper. `has_returned` is false if it has thrown.
  void begin_call(bool collects);
  void end_call(bool has_returned);

  // No object of an earlier program is left.
  void forget_handles();

 private:
  // All that any function can be passed under the System V convention, and what it can return. A
  // call is passed on bit for bit, so a wrong declaration does the harm that it would have done.
  struct Arguments {
    std::array<uint64_t, 6> integers;
    std::array<double, 8> reals;
    struct Stack {
      std::array<uint64_t, 40> words;
    } stack;
  };
  struct Returned {
    uint64_t integer;
    double real;
  };

  struct Hook {
    Boundary* boundary;
    const Function* function;
    void* address;
    void* entry = nullptr;
    bool may_collect = true;
    std::vector<size_t> offsets;  // Of each parameter in Arguments.

    uint64_t word(const Arguments& arguments, int param) const;
  };

  struct Handle {
    int type = kNone;
    int maker = kNone;  // A function of the wrapper.
    const Function* releaser = nullptr;
  };

  struct Use {
    uint64_t handle;
    const Param* param;
    const Type* type;
  };

  static void enter(ffi_cif* interface, void* result, void** arguments, void* hook);
  static std::vector<Use> uses_in(const Hook& hook, const Arguments& arguments);

  void* hooked(const Function& function, void* address);
  void hook_table();
  Returned call(const Hook& hook, const Arguments& arguments);
  Returned pass_on(const Hook& hook, const Arguments& arguments);
  bool admits(const Function& function, const Use& use);
  void note_made(const Type& type, uint64_t handle);
  void note_given_up(const Function& function, const Use& use);
  uint64_t error_in(uint64_t polled) const;
  Fault* accuse(const char* kind, const Handle* handle, const std::string& summary);

  Host& host_;
  const Api* native_;  // Null with no header.
  void* library_;
  std::function<void()> collect_;
  ffi_cif interface_{.abi = FFI_DEFAULT_ABI};
  std::deque<Hook> hooks_;
  std::unordered_map<const Function*, void*> entries_;

  std::recursive_mutex mutex_;  // Finalizers have a thread of their own.
  std::unordered_map<uint64_t, Handle> handles_;
  const Function* collecting_in_ = nullptr;
  std::vector<Use> in_use_;  // By that call.
  int collections_left_ = 0;
  const Function* unpolled_ = nullptr;
  uint64_t latest_error_ = 0;
};

}  // namespace bindsan
