// What every export does at the C boundary: stop exceptions, and hand strings over.
#pragma once

#include <array>
#include <exception>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include "regress/specimen/specimen.h"

namespace specimen {

// A fixed buffer, so that reporting an error cannot itself run out of memory. Empty for none.
using ErrorText = std::array<char, 512>;

// The calling thread's.
ErrorText& error_text();

void set_error(std::string_view text) noexcept;

// The one exception barrier. The whole of each export runs inside it, argument checks included.
template <typename Body>
auto barrier(const Body& body) noexcept -> decltype(body()) {
  set_error("");
  try {
    return body();
  } catch (const std::exception& error) {
    set_error(error.what());
  } catch (...) {
    set_error("unknown error");
  }
  return decltype(body())();
}

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// A null array is an empty one, since that is what hosts pass for it.
template <typename T>
std::span<T> array_of(T* elements, size_t count) {
  require(elements != nullptr || count == 0, "an array is null");
  return {elements, count};
}

// A copy that sp_string_free releases.
using OwnedString = std::unique_ptr<char[]>;
OwnedString copy_string(std::string_view text);

// Runs the host's deleter exactly once, whichever way its owner goes.
class HostResource {
 public:
  HostResource(sp_deleter_fn deleter, void* context) noexcept
      : deleter_(deleter), context_(context) {}
  HostResource(HostResource&& other) noexcept : deleter_(other.deleter_), context_(other.context_) {
    other.deleter_ = nullptr;
  }
  HostResource& operator=(HostResource&&) = delete;
  ~HostResource() {
    if (deleter_ != nullptr) deleter_(context_);
  }

  void* context() const { return context_; }

 private:
  sp_deleter_fn deleter_;
  void* context_;
};

}  // namespace specimen
