// ONNX Runtime needs nothing from its plug-in but models to load.
#include <fstream>

#include "harness/runtime/onnx_models.h"
#include "harness/runtime/plugin.h"

namespace {

bool write_sample(const char* name, const char* path) {
  const std::optional<std::string> model = bindsan::onnx_model(name);
  return model && std::ofstream(path, std::ios::binary) << *model;
}

}  // namespace

const char* bindsan_start_runtime(const BindsanHooks* /*hooks*/, BindsanRuntime* runtime) {
  *runtime = {.reset = nullptr, .write_sample = write_sample};
  return nullptr;
}
