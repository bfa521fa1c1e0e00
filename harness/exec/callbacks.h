// The function pointers that the host gives to the binding. Each registration has a closure of its
// own, so a call tells which one it is for without any context argument.
#pragma once

#include <ffi.h>

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "harness/api/model.h"

namespace bindsan {

struct Host;

class Callbacks {
 public:
  // What an allocator handed out.
  struct Array {
    std::byte* elements = nullptr;
    size_t count = 0;
  };

  // A deleter that was still to run at the end of its program.
  struct Pending {
    int function = kNone;
    const bool* has_run = nullptr;
  };

  explicit Callbacks(Host& host) : host_(host) {}
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks();

  // A hook that must return a handle returns copies of the ledger entry `captured`, or if that is
  // kNone, of its own argument.
  void* make(const Type& type, int loan, int captured);
  std::span<const Array> arrays_of(int loan) const;
  // The call that registered the loans from `first_loan` on has returned.
  void settle_deleters(int first_loan, bool succeeded);

  // Ends the registrations of the loans from `first_loan` on.
  void retire(int first_loan);
  const std::vector<Pending>& pending_deleters() const { return pending_; }

 private:
  struct Registration {
    Callbacks* owner = nullptr;
    ffi_closure* closure = nullptr;
    void* code = nullptr;
    const Type* type = nullptr;
    int loan = kNone;  // kNone once its program is over.
    int call = kNone;  // That registered it.
    int captured = kNone;
    bool is_due = false;
    bool has_run = false;
    std::vector<Array> arrays;
  };

  static void dispatch(ffi_cif* interface, void* result, void** arguments, void* registration);
  void allocate(Registration& registration, void* result, void** arguments);
  void run_deleter(Registration& registration);
  void run_hook(Registration& registration, void* result, void** arguments);

  Host& host_;
  std::deque<Registration> registrations_;
  std::vector<Registration*> active_;
  std::vector<Registration*> spare_;
  std::vector<Pending> pending_;
};

}  // namespace bindsan
