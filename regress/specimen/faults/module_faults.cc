// Faulty replacements for the specimen's module and session functions. faults.txt says how they
// are used.
#include <torch/csrc/jit/serialization/import.h>
#include <torch/nn/modules/container/functional.h>
#include <torch/nn/modules/conv.h>

#include "regress/specimen/module.h"

using namespace specimen;
namespace nn = torch::nn;

namespace {

template <typename Forward>
sp_module new_host_module(sp_deleter_fn deleter, void* context, Forward forward) {
  return barrier([&] {
    HostResource resource(deleter, context);
    const auto shared = std::make_shared<HostResource>(std::move(resource));
    return new_module(nn::Functional([shared, forward](at::Tensor input) {
                        return forward(std::move(input));
                      }).ptr());
  });
}

// Looks like sharing, but owns nothing.
nn::AnyModule borrow(sp_module handle) {
  nn::AnyModule* module = get(handle).get();
  return nn::AnyModule(
      nn::Functional([module](const at::Tensor& input) { return module->forward(input); }));
}

// relu_ returns a reference to the parameter, which dies with the call.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
at::Tensor& relu_in_place(at::Tensor input) { return input.relu_(); }

struct SessionWithPointer : Session {
  const char* provider_pointer = nullptr;
};

}  // namespace

extern "C" {

// The callback is handed the address of a by-value parameter, which the host wraps as owned.
sp_module passes_stack_in_sp_custom_new(sp_forward_fn forward, sp_deleter_fn deleter,
                                        void* context) {
  return new_host_module(deleter, context, [=](at::Tensor input) {
    return *take(forward(context, reinterpret_cast<sp_tensor>(&input)));
  });
}

// The handle that the callback gives up is read, and never released.
sp_module leaks_output_in_sp_custom_new(sp_forward_fn forward, sp_deleter_fn deleter,
                                        void* context) {
  return new_host_module(deleter, context, [=](at::Tensor input) {
    return defined(forward(context, new_tensor(std::move(input))));
  });
}

// The deleter goes with the handle, while a sequence or a session can still call the module.
sp_module outlives_owner_in_sp_custom_new(sp_forward_fn forward, sp_deleter_fn deleter,
                                          void* context) {
  struct Registered {
    HostResource resource;
    nn::AnyModule module;
  };
  return barrier([&] {
    const auto registered = std::make_shared<Registered>(HostResource(deleter, context));
    registered->module =
        nn::AnyModule(std::make_shared<HostModule>(forward, HostResource(nullptr, context)));
    return NewHandle<sp_module>(std::shared_ptr<nn::AnyModule>(registered, &registered->module))
        .hand_over();
  });
}

sp_module returns_reference_in_sp_relu_new() {
  return barrier([] { return new_module(nn::Functional(relu_in_place).ptr()); });
}

// The sequence does not keep its layer alive.
void borrows_layer_in_sp_sequential_append(sp_module sequence, const char* name, sp_module layer) {
  barrier([&] {
    require(get(layer)->ptr()->as<Sequence>() == nullptr, "sequences do not nest");
    sequence_of(sequence)->append(name, borrow(layer));
  });
}

// The session does not keep its module alive.
sp_session borrows_module_in_sp_session_new(sp_module module, const sp_session_options* options) {
  return barrier([&] {
    return NewHandle<sp_session>(make_session(borrow(module), complete(options))).hand_over();
  });
}

// struct_size is ignored, so whatever follows an older struct is taken for its new fields.
sp_session ignores_size_in_sp_session_new(sp_module module, const sp_session_options* options) {
  return barrier(
      [&] { return NewHandle<sp_session>(make_session(*get(module), *options)).hand_over(); });
}

// The provider's name is stored by pointer.
sp_session keeps_provider_in_sp_session_new(sp_module module, const sp_session_options* options) {
  return barrier([&] {
    const sp_session_options known = complete(options);
    const auto session =
        std::make_shared<SessionWithPointer>(make_session(*get(module), known), known.provider);
    return NewHandle<sp_session>(std::shared_ptr<Session>(session)).hand_over();
  });
}

char* keeps_provider_in_sp_session_provider(sp_session session) {
  return barrier([&] {
    const char* name = std::static_pointer_cast<SessionWithPointer>(get(session))->provider_pointer;
    return copy_string(name != nullptr ? name : "cpu").release();
  });
}

// A parameter that is absent is dereferenced.
sp_tensor assumes_present_in_sp_module_parameter(sp_module module, const char* name) {
  return barrier([&] { return new_tensor(*get(module)->ptr()->named_parameters().find(name)); });
}

// The first slots are cleared in case of failure, but an empty module gets none.
void assumes_one_in_sp_module_named_parameters(sp_module module,
                                               sp_tensor_allocator_fn allocate_tensors,
                                               sp_string_allocator_fn allocate_names,
                                               void* context) {
  barrier([&] {
    const auto parameters = get(module)->ptr()->named_parameters();
    std::vector<OwnedString> copies;
    copies.reserve(parameters.size());
    for (const auto& parameter : parameters) copies.push_back(copy_string(parameter.key()));
    char** names = allocate_names(context, parameters.size());
    names[0] = nullptr;
    TensorList(parameters.values(), allocate_tensors, context).hand_over();
    for (OwnedString& copy : copies) *names++ = copy.release();
  });
}

// Running out of memory is logged and passed over, and the empty result is used.
sp_module ignores_failure_in_sp_script_load(const char* path) {
  return barrier([&] {
    std::shared_ptr<ScriptModule> module;
    try {
      module = std::make_shared<ScriptModule>(torch::jit::load(path));
    } catch (const std::bad_alloc& error) {
      set_error(error.what());
    }
    module->eval();
    return new_module(module);
  });
}

// The path's copy is deleted only if loading succeeds.
sp_module leaks_path_in_sp_script_load(const char* path) {
  return barrier([&] {
    const char* copy = copy_string(path).release();
    const torch::jit::Module script = torch::jit::load(copy);
    delete[] copy;
    return new_module(std::make_shared<ScriptModule>(script));
  });
}

// The handlers miss std::bad_alloc.
sp_module misses_bad_alloc_in_sp_conv2d_new(int64_t in_channels, int64_t out_channels,
                                            int64_t kernel, int64_t padding) {
  try {
    set_error("");
    TORCH_CHECK(
        std::min({in_channels, out_channels, kernel}) > 0 && padding >= 0 && padding <= kernel,
        "bad sizes");
    return new_module(
        nn::Conv2d(nn::Conv2dOptions(in_channels, out_channels, kernel).padding(padding)).ptr());
  } catch (const c10::Error& error) {
    set_error(error.what_without_backtrace());
  } catch (const std::runtime_error& error) {
    set_error(error.what());
  }
  return nullptr;
}

}  // extern "C"
