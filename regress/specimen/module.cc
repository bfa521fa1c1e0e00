#include "regress/specimen/module.h"

#include <torch/csrc/jit/serialization/import.h>
#include <torch/nn/modules/container/functional.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/pooling.h>

#include <algorithm>
#include <cstring>

namespace specimen {
namespace {

bool contains(torch::nn::Module& outer, const torch::nn::Module& inner) {
  const auto* sequence = outer.as<Sequence>();
  return &outer == &inner ||
         (sequence != nullptr && std::ranges::any_of(*sequence, [&](const auto& layer) {
            return contains(*layer.ptr(), inner);
          }));
}

// Returns a value. A reference to the parameter would dangle inside nn::Functional.
at::Tensor relu(const at::Tensor& input) { return input.relu(); }

}  // namespace

at::Tensor Sequence::forward(const at::Tensor& input) {
  return is_empty() ? input : SequentialImpl::forward(input);
}

void Sequence::append(const char* name, const torch::nn::AnyModule& layer) {
  // libtorch checks the name only after it has taken the layer.
  require(name != nullptr && *name != '\0' && std::strchr(name, '.') == nullptr,
          "the name is empty or has a dot");
  require(!named_children().contains(name), "the name is taken");
  require(!contains(*layer.ptr(), *this), "a sequence cannot contain itself");
  push_back(name, layer);
}

std::shared_ptr<Sequence> sequence_of(sp_module handle) {
  auto sequence = std::dynamic_pointer_cast<Sequence>(get(handle)->ptr());
  require(sequence != nullptr, "the module is no sequence");
  return sequence;
}

HostModule::HostModule(sp_forward_fn callback, HostResource resource)
    : callback_(callback), resource_(std::move(resource)) {
  require(callback != nullptr, "the callback is null");
}

at::Tensor HostModule::forward(const at::Tensor& input) {
  // A handle of its own, since the host may keep it and release it from a finalizer.
  const at::Tensor output = *take(callback_(resource_.context(), new_tensor(input)));
  require(output.defined(), "the callback has returned an undefined tensor");
  return output;
}

ScriptModule::ScriptModule(const torch::jit::Module& script) : script_(script) {
  for (auto [name, tensor] : script.named_parameters()) {
    std::ranges::replace(name, '.', '_');
    register_parameter(name, tensor, tensor.requires_grad());
  }
}

at::Tensor ScriptModule::forward(const at::Tensor& input) {
  return script_.forward({input}).toTensor();
}

sp_session_options complete(const sp_session_options* options) {
  require(options != nullptr, "the options are null");
  constexpr size_t kFirstVersion = offsetof(sp_session_options, provider);
  require(options->struct_size == kFirstVersion || options->struct_size == sizeof *options,
          "the options have the size of no known version");
  sp_session_options known{};
  std::memcpy(&known, options, options->struct_size);
  return known;
}

Session make_session(torch::nn::AnyModule module, const sp_session_options& options) {
  require(options.device_id == 0, "there is no such device");
  return {.module = std::move(module),
          .tracks_gradients = options.tracks_gradients,
          .max_input_elements = options.max_input_elements,
          .provider = options.provider != nullptr ? options.provider : "cpu"};
}

}  // namespace specimen

using namespace specimen;
namespace nn = torch::nn;

sp_module sp_linear_new(int64_t in_features, int64_t out_features, bool has_bias) {
  return barrier([&] {
    require(in_features > 0 && out_features > 0, "a size is not positive");
    return new_module(
        nn::Linear(nn::LinearOptions(in_features, out_features).bias(has_bias)).ptr());
  });
}

sp_module sp_conv2d_new(int64_t in_channels, int64_t out_channels, int64_t kernel,
                        int64_t padding) {
  return barrier([&] {
    require(in_channels > 0 && out_channels > 0 && kernel > 0, "a size is not positive");
    require(padding >= 0 && padding <= kernel, "the padding is negative or wider than the kernel");
    return new_module(
        nn::Conv2d(nn::Conv2dOptions(in_channels, out_channels, kernel).padding(padding)).ptr());
  });
}

sp_module sp_max_pool2d_new(int64_t kernel) {
  return barrier([&] { return new_module(nn::MaxPool2d(kernel).ptr()); });
}

sp_module sp_relu_new() {
  return barrier([] { return new_module(nn::Functional(specimen::relu).ptr()); });
}

sp_module sp_flatten_new() {
  return barrier([] { return new_module(nn::Flatten().ptr()); });
}

sp_module sp_sequential_new() {
  return barrier([] { return new_module(std::make_shared<Sequence>()); });
}

sp_module sp_custom_new(sp_forward_fn forward, sp_deleter_fn deleter, void* context) {
  return barrier([&] {
    return new_module(std::make_shared<HostModule>(forward, HostResource(deleter, context)));
  });
}

sp_module sp_script_load(const char* path) {
  return barrier([&] {
    require(path != nullptr, "the path is null");
    return new_module(std::make_shared<ScriptModule>(torch::jit::load(path)));
  });
}

void sp_module_release(sp_module module) {
  barrier([&] { take(module); });
}

void sp_sequential_append(sp_module sequence, const char* name, sp_module layer) {
  barrier([&] { sequence_of(sequence)->append(name, *get(layer)); });
}

sp_tensor sp_module_forward(sp_module module, sp_tensor input) {
  return barrier([&] { return new_tensor(get(module)->forward(defined(input))); });
}

sp_tensor sp_module_parameter(sp_module module, const char* name) {
  return barrier([&] {
    require(name != nullptr, "the name is null");
    const auto parameters = get(module)->ptr()->named_parameters();
    const at::Tensor* found = parameters.find(name);
    return found != nullptr ? new_tensor(*found) : nullptr;
  });
}

void sp_module_named_parameters(sp_module module, sp_tensor_allocator_fn allocate_tensors,
                                sp_string_allocator_fn allocate_names, void* context) {
  barrier([&] {
    require(allocate_names != nullptr, "the allocator is null");
    const auto parameters = get(module)->ptr()->named_parameters();
    std::vector<OwnedString> names;
    names.reserve(parameters.size());
    for (const auto& parameter : parameters) names.push_back(copy_string(parameter.key()));
    TensorList tensors(parameters.values(), allocate_tensors, context);
    const std::span destination = array_of(allocate_names(context, names.size()), names.size());
    // Nothing can fail from here on.
    tensors.hand_over();
    std::ranges::transform(names, destination.begin(),
                           [](OwnedString& name) { return name.release(); });
  });
}

sp_session sp_session_new(sp_module module, const sp_session_options* options) {
  return barrier([&] {
    return NewHandle<sp_session>(make_session(*get(module), complete(options))).hand_over();
  });
}

sp_tensor sp_session_run(sp_session session, sp_tensor input) {
  return barrier([&] {
    const std::shared_ptr<Session> running = get(session);
    const at::Tensor source = defined(input);
    const size_t limit = running->max_input_elements;
    require(limit == 0 || std::cmp_less_equal(source.numel(), limit), "the input is too large");
    const at::AutoGradMode gradients(running->tracks_gradients);
    return new_tensor(running->module.forward(source));
  });
}

char* sp_session_provider(sp_session session) {
  return barrier([&] { return copy_string(get(session)->provider).release(); });
}

void sp_session_release(sp_session session) {
  barrier([&] { take(session); });
}
