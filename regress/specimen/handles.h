// Generation-checked handles.
//
// A handle is no address. It is the index of a slot, and the generation that the slot was in when
// the handle was made. Releasing it starts the next generation, so a stale handle can never be
// taken for the object that has the slot now. Lookups share ownership, so a finalizer that releases
// a handle in the middle of another thread's call does no harm.
#pragma once

#include <cstdint>
#include <memory>
#include <typeinfo>
#include <utility>

namespace specimen {

uintptr_t add_handle(std::shared_ptr<void> object, const std::type_info& type);
// Each throws if the handle is not a live one of that type.
std::shared_ptr<void> find_handle(uintptr_t handle, const std::type_info& type);
std::shared_ptr<void> remove_handle(uintptr_t handle, const std::type_info& type);

// Specialised with `using Type = ...` for each type of handle.
template <typename Handle>
struct ObjectOf;

template <typename Handle>
using Object = ObjectOf<Handle>::Type;

template <typename Handle>
std::shared_ptr<Object<Handle>> get(Handle handle) {
  return std::static_pointer_cast<Object<Handle>>(
      find_handle(reinterpret_cast<uintptr_t>(handle), typeid(Handle)));
}

// Releases the handle, and returns its object.
template <typename Handle>
std::shared_ptr<Object<Handle>> take(Handle handle) {
  return std::static_pointer_cast<Object<Handle>>(
      remove_handle(reinterpret_cast<uintptr_t>(handle), typeid(Handle)));
}

// A new handle, which is released again unless it reaches the host.
template <typename Handle>
class NewHandle {
 public:
  explicit NewHandle(std::shared_ptr<Object<Handle>> object)
      : value_(add_handle(std::move(object), typeid(Handle))) {}
  explicit NewHandle(Object<Handle> object)
      : NewHandle(std::make_shared<Object<Handle>>(std::move(object))) {}
  NewHandle(NewHandle&& other) noexcept : value_(std::exchange(other.value_, 0)) {}
  NewHandle& operator=(NewHandle&&) = delete;
  ~NewHandle() {  // NOLINT(bugprone-exception-escape): nobody else has the handle, so it is live.
    if (value_ != 0) remove_handle(value_, typeid(Handle));
  }

  Handle hand_over() noexcept {
    return reinterpret_cast<Handle>(std::exchange(value_, 0));  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  uintptr_t value_;
};

}  // namespace specimen
