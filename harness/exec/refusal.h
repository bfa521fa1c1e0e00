// Some libraries have no way to report an error but to print it and end the process. That is their
// contract and no bug, so such a call is taken for one that has failed.
//
// It counts as a refusal only if the function has no error channel with messages, the library's own
// code calls exit, abort or assert, and it has printed something during the call.
#pragma once

#include <sys/types.h>

#include <csetjmp>
#include <optional>

#include "harness/finding/fault.h"

namespace bindsan {

// Whether any function could refuse. Then both standard streams must lead to a file in memory.
inline bool may_refuse(const Api& api) { return api.errors.poll == kNone; }

// Around one call, on its thread.
class RefusalTrap {
 public:
  RefusalTrap(const Api& api, const std::string& binding, int function);
  RefusalTrap(const RefusalTrap&) = delete;
  RefusalTrap& operator=(const RefusalTrap&) = delete;
  ~RefusalTrap();

  // Nothing if the call has returned. Otherwise none of its destructors has run.
  template <typename Call>
  std::optional<Fault> run(const Call& call) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): no exception can leave exit or abort.
    if (_setjmp(way_out_) != 0) return std::move(refusal_);
    call();
    return std::nullopt;
  }

  // For a function that is about to end the process. Returns only if that is no refusal.
  static void spring(void* return_address, const char* assertion);

  // Whether the running call has printed something that may be its refusal.
  static bool is_sounding();

 private:
  bool is_chosen_by(const Frame& caller) const;

  const Api& api_;
  const std::string& binding_;
  int function_;
  off_t printed_before_;  // Negative if this call cannot refuse.
  RefusalTrap* outer_;
  Fault refusal_;
  jmp_buf way_out_;
};

}  // namespace bindsan
