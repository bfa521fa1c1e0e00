// ONNX Runtime needs models to load, and an environment.
#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include <fstream>

#include "harness/runtime/onnx_models.h"
#include "harness/runtime/plugin.h"

namespace {

bool write_sample(const char* name, const char* path) {
  const std::optional<std::string> model = bindsan::onnx_model(name);
  return model && std::ofstream(path, std::ios::binary) << *model;
}

// A host must make one before it uses anything else, and every later one is the same. The
// library is the one that the binding has loaded, so the plug-in does not link it.
void keep_environment() {
  void* library = dlopen("libonnxruntime.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  auto* base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
  static OrtEnv* environment = nullptr;
  const OrtApi* api = base()->GetApi(1);
  api->ReleaseStatus(api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "bindsan", &environment));
}

}  // namespace

const char* bindsan_start_runtime(const BindsanHooks* /*hooks*/, BindsanRuntime* runtime) {
  keep_environment();
  *runtime = {.reset = nullptr, .write_sample = write_sample};
  return nullptr;
}
