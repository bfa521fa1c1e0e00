// A handle is the address of a box on the heap, as in most bindings. Nothing can check it.
#include "regress/specimen/handles.h"

namespace specimen {
namespace {

std::shared_ptr<void>* box_of(uintptr_t handle) {
  return reinterpret_cast<std::shared_ptr<void>*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

uintptr_t add_handle(std::shared_ptr<void> object, const std::type_info& /*type*/) {
  return reinterpret_cast<uintptr_t>(new std::shared_ptr<void>(std::move(object)));
}

std::shared_ptr<void> find_handle(uintptr_t handle, const std::type_info& /*type*/) {
  return *box_of(handle);
}

std::shared_ptr<void> remove_handle(uintptr_t handle, const std::type_info& /*type*/) {
  return *std::unique_ptr<std::shared_ptr<void>>(box_of(handle));
}

}  // namespace specimen
