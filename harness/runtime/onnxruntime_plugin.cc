// ONNX Runtime needs models to load, and an environment.
#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include <array>
#include <fstream>

#include "harness/runtime/onnx/operators.h"
#include "harness/runtime/onnx/programs.h"
#include "harness/runtime/onnx_models.h"
#include "harness/runtime/plugin.h"

namespace {

// A FlatBuffer of format 1, with no parameters: its root and mark, the table's layout, the table,
// and the empty list.
std::string lora_adapter() {
  constexpr std::array<uint32_t, 9> kWords = {20, 0x54524f54, 0xc000c, 4, 0x80000, 12, 1, 4, 0};
  return {reinterpret_cast<const char*>(kWords.data()), sizeof kWords};
}

bool write_sample(const char* name, const char* path) {
  const std::optional<std::string> model =
      std::string_view(name) == "lora_adapter" ? lora_adapter() : bindsan::onnx_model(name);
  return model && std::ofstream(path, std::ios::binary) << *model;
}

const char* write_program(uint64_t seed, const char* file, const char* bytes, size_t size) {
  using namespace bindsan::onnx;
  static std::string text;
  bindsan::Random random(seed);
  text = file == nullptr ? program_for_new_model(random)
                         : program_for(file, signature_of({bytes, size}, random), random);
  return text.c_str();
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
  bindsan::onnx::operators();  // Once, and not in each process that is forked.
  *runtime = {.reset = nullptr, .write_sample = write_sample, .write_program = write_program};
  return nullptr;
}
