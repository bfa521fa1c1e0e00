#pragma once

#include <torch/csrc/jit/api/module.h>
#include <torch/nn/modules/container/any.h>
#include <torch/nn/modules/container/sequential.h>

#include <string>

#include "regress/specimen/tensor.h"

namespace specimen {

// Copies of an AnyModule share the module, which lives until the last of them is gone.
template <>
struct ObjectOf<sp_module> {
  using Type = torch::nn::AnyModule;
};

template <typename Module>
sp_module new_module(std::shared_ptr<Module> module) {
  return NewHandle<sp_module>(torch::nn::AnyModule(std::move(module))).hand_over();
}

// Unlike its base, it has a forward that is no template, so sequences can nest.
class Sequence : public torch::nn::SequentialImpl {
 public:
  at::Tensor forward(const at::Tensor& input);
  // Throws if the name is taken, or the sequence would contain itself.
  void append(const char* name, const torch::nn::AnyModule& layer);
};

// Throws if the module is no sequence.
std::shared_ptr<Sequence> sequence_of(sp_module handle);

class HostModule : public torch::nn::Module {
 public:
  HostModule(sp_forward_fn callback, HostResource resource);
  at::Tensor forward(const at::Tensor& input);

 private:
  sp_forward_fn callback_;
  HostResource resource_;
};

class ScriptModule : public torch::nn::Module {
 public:
  explicit ScriptModule(const torch::jit::Module& script);
  at::Tensor forward(const at::Tensor& input);

 private:
  torch::jit::Module script_;
};

struct Session {
  torch::nn::AnyModule module;
  bool tracks_gradients = false;
  size_t max_input_elements = 0;
  std::string provider;
};

template <>
struct ObjectOf<sp_session> {
  using Type = Session;
};

// The fields that the host's version of the struct has, and defaults for the rest.
sp_session_options complete(const sp_session_options* options);

Session make_session(torch::nn::AnyModule module, const sp_session_options& options);

}  // namespace specimen
