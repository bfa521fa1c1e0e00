// Makes libtorch quick to fail, the same on every run, and visible to the harness.

// Otherwise RecordFunction reads a member that a released libtorch does not have.
#ifndef NDEBUG
#define NDEBUG
#endif

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/fft_fft.h>
#include <ATen/ops/linalg_inv.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/view_as_real.h>
#include <ATen/record_function.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <c10/util/Logging.h>
#include <torch/csrc/autograd/anomaly_mode.h>
#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/version.h>

#include <optional>
#include <sstream>
#include <string_view>
#include <utility>

#include "harness/runtime/plugin.h"

namespace {

const BindsanHooks* hooks = nullptr;

class HookedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t size) override {
    void* storage = size == 0 ? nullptr : hooks->allocate(size);
    // The same exception type as libtorch's own allocator throws.
    TORCH_CHECK(size == 0 || storage != nullptr, "cannot allocate ", size, " bytes");
    return {storage, storage, hooks->release, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return hooks->release; }
  void copy_data(void* destination, const void* source, size_t size) const override {
    default_copy_data(destination, source, size);
  }
};

class SilentWarnings final : public c10::WarningHandler {
 public:
  void process(const c10::Warning& /*warning*/) override {}
};

std::unique_ptr<at::ObserverContext> observe_operator(const at::RecordFunction& record) {
  hooks->on_operator(record.name());
  return nullptr;
}

// Its dtype, its shape, its first elements and a digest of all. Strides are no part of a result.
std::string describe(at::Tensor tensor) {
  constexpr int64_t kShown = 6;
  constexpr int64_t kMostElements = 1 << 16;
  std::ostringstream text;
  text << tensor.scalar_type() << tensor.sizes()
       << (tensor.requires_grad() ? " with gradient" : "");
  if (tensor.numel() == 0 || tensor.numel() > kMostElements || tensor.is_meta()) return text.str();
  tensor = tensor._is_zerotensor() ? tensor.clone() : tensor.detach();  // That has no data.
  if (tensor.layout() != at::kStrided) tensor = tensor.to_dense();
  if (tensor.is_quantized()) tensor = tensor.dequantize();
  tensor = tensor.cpu().resolve_conj().resolve_neg().contiguous().view(-1);
  const at::Tensor first = (tensor.is_complex() ? at::view_as_real(tensor).view(-1) : tensor)
                               .slice(0, 0, kShown)
                               .to(at::kDouble);
  for (int64_t i = 0; i < first.numel(); ++i)
    text << (i == 0 ? " {" : " ") << first.const_data_ptr<double>()[i];
  const std::string_view bytes(static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes());
  text << (tensor.numel() > kShown ? " ...}" : "}") << " #" << std::hex
       << static_cast<uint32_t>(std::hash<std::string_view>()(bytes));
  return text.str();
}

std::optional<at::Tensor> described;
at::CallbackHandle describer = 0;

std::unique_ptr<at::ObserverContext> note_first_tensor(const at::RecordFunction& record) {
  if (!described && !record.inputs().empty() && record.inputs().front().isTensor())
    described = record.inputs().front().toTensor();
  return nullptr;
}

void describe_next_tensor() {
  describer =
      at::addThreadLocalCallback(at::RecordFunctionCallback(note_first_tensor).needsInputs(true));
}

const char* take_description() {
  static std::string text;
  at::removeCallback(describer);
  const std::optional<at::Tensor> tensor = std::exchange(described, std::nullopt);
  try {
    text = tensor && tensor->defined() ? describe(*tensor) : "";
  } catch (const std::exception&) {
    text.clear();  // A kind of tensor that has no plain elements.
  }
  return text.c_str();
}

// MKL and oneDNN load and set up their kernels on first use. Doing that before the first fork
// spares every later process the wait.
void warm_up() {
  const at::Tensor matrix = at::rand({16, 16});
  at::addmm(matrix, matrix, matrix.exp());
  at::linalg_inv(matrix);
  at::fft_fft(matrix);
  at::conv2d(at::rand({2, 2, 8, 8}), at::rand({2, 2, 3, 3}));
}

void reset() {
  static const c10::impl::LocalDispatchKeySet initial_keys =
      c10::impl::tls_local_dispatch_key_set();
  static const c10::AutogradState initial_autograd = c10::AutogradState::get_tls_state();
  static auto* const generator = at::detail::getDefaultCPUGenerator().get<at::CPUGeneratorImpl>();
  static const at::mt19937 seeded(0);  // Copying it is much quicker than seeding.
  c10::impl::_force_tls_local_dispatch_key_set(initial_keys);
  c10::AutogradState::set_tls_state(initial_autograd);
  torch::autograd::AnomalyMode::set_enabled(false);
  generator->set_engine(seeded);
  generator->set_next_float_normal_sample({});
  generator->set_next_double_normal_sample({});
}

// A parameter, a buffer and a child, so that every enumeration has something to show.
torch::jit::Module sample_module() {
  torch::jit::Module child("Child");
  child.register_attribute("training", c10::BoolType::get(), true);
  child.register_parameter("bias", at::rand({1}).requires_grad_(), /*is_buffer=*/false);
  torch::jit::Module module("Sample");
  module.register_attribute("training", c10::BoolType::get(), true);
  module.register_parameter("weight", at::rand({1}).requires_grad_(), /*is_buffer=*/false);
  module.register_buffer("offset", at::rand({1}));
  module.register_module("child", child);
  module.define("def forward(self, x):\n  return x * self.weight + self.offset\n");
  return module;
}

// What torch::save writes for one tensor.
torch::jit::Module sample_archive() {
  torch::jit::Module archive("__torch__.Module");
  archive.register_parameter("0", at::rand({2, 3}), /*is_buffer=*/false);
  return archive;
}

bool write_sample(const char* name, const char* path) {
  const bool is_script = std::string_view(name) == "torchscript";
  if (!is_script && std::string_view(name) != "tensor") return false;
  (is_script ? sample_module() : sample_archive()).save(path);
  return true;
}

}  // namespace

const char* bindsan_start_runtime(const BindsanHooks* host_hooks, BindsanRuntime* runtime) {
  constexpr int kBelowMinorVersion = 48;
  if (aoti_torch_abi_version() >> kBelowMinorVersion != TORCH_ABI_VERSION >> kBelowMinorVersion) {
    return "it loads another version of libtorch than " TORCH_VERSION
           ", which bindsan's plug-in was built for; see LIBTORCH of bindsan_fuzz() in CMake";
  }
  hooks = host_hooks;
  // An error costs 1,500 us with a back-trace, and 18 us without.
  c10::SetStackTraceFetcher([] { return std::string(); });
  FLAGS_caffe2_log_level = c10::GLOG_FATAL;
  static SilentWarnings warnings;
  c10::WarningUtils::set_warning_handler(&warnings);
  // Thread pools do not survive fork.
  at::set_num_threads(1);

  // Indices out of range are undefined by contract, unless libtorch is asked to check them.
  at::globalContext().setCheckSparseTensorInvariants(true);

  static HookedAllocator allocator;
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
  at::addGlobalCallback(at::RecordFunctionCallback(observe_operator));
  // Otherwise a device's backward pass runs on a thread that the oracles do not see.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  reset();
  warm_up();
  *runtime = {.reset = reset,
              .write_sample = write_sample,
              .describe_next_tensor = describe_next_tensor,
              .take_description = take_description};
  return nullptr;
}
