// This file is compiled for libstdc++'s old std::string, while libtorch uses the new one. Nothing
// in its source is wrong.
#include <c10/util/Exception.h>

#include <string>

#include "regress/specimen/boundary.h"

extern "C" void sp_module_named_parameters(sp_module module,
                                           sp_tensor_allocator_fn allocate_tensors,
                                           sp_string_allocator_fn allocate_names, void* context) {
  specimen::barrier([&] {
    TORCH_CHECK(module != nullptr, std::string("the handle is null"));
    allocate_tensors(context, 0);
    allocate_names(context, 0);
  });
}
