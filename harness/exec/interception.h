// What the binding does during a call, seen by standing in for `operator new`, `__cxa_throw` and
// the test of whether a handler fits.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <typeinfo>

#include "harness/finding/fault.h"

namespace bindsan {

// Collects for the calling thread, from construction to destruction. Interceptions nest, so that
// what the host does inside a callback is not taken for the binding's work.
class Interception {
 public:
  struct Options {
    uint32_t failing_allocation = 0;  // If positive, that one fails.
    bool records_throw_stack = false;
    int call = kNone;  // The call to which allocations belong; kNone for the host's own.
  };

  // Nothing throws this. While the unwinder tries a handler for it, the stack is still that of the
  // throw, so a handler around a call gets the stack of just those exceptions that escape.
  struct Boundary {};

  explicit Interception(Options options);
  Interception(const Interception&) = delete;
  Interception& operator=(const Interception&) = delete;
  ~Interception();

  // Null outside any.
  static Interception* current();

  // Counts an allocation, and says whether it is the one to fail.
  bool fails_next_allocation();
  void note_refused_allocation() { out_of_memory_ = true; }
  void note_throw(void* exception, const std::type_info& type);
  void note_handler(const std::type_info& type, bool catches);

  int call() const { return options_.call; }
  uint32_t allocations() const { return allocations_; }
  bool out_of_memory() const { return out_of_memory_; }
  // Of the latest exception, even if the binding caught it.
  const std::type_info* thrown_type() const { return thrown_type_; }
  std::string_view thrown_message() const { return {message_.data(), message_size_}; }
  Stack throw_stack() const;
  // The types of the handlers that it has gone past.
  std::span<const std::type_info* const> passed_handlers() const {
    return std::span(handlers_).first(handler_count_);
  }

 private:
  Options options_;
  Interception* outer_;
  uint32_t allocations_ = 0;
  bool out_of_memory_ = false;
  const std::type_info* thrown_type_ = nullptr;
  size_t message_size_ = 0;
  int frame_count_ = 0;
  size_t handler_count_ = 0;
  std::array<const std::type_info*, 8> handlers_;
  std::array<char, 300> message_;
  std::array<void*, 128> frames_;
};

// Return addresses as modules and offsets.
Stack make_stack(const char* title, std::span<void* const> return_addresses);

}  // namespace bindsan
