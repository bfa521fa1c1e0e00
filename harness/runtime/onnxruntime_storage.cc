// Asks ONNX Runtime for the buffer of an OrtValue.
#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include "harness/runtime/storage_reader.h"

namespace {

const OrtApi* api = nullptr;

bool succeeds(OrtStatus* status) {
  if (status != nullptr) api->ReleaseStatus(status);
  return status == nullptr;
}

int find_route(const void* /*handle*/, bool (* /*is_readable*/)(const void*)) { return 1; }

BindsanStorage read(const void* handle, int /*route*/) {
  const auto* value = static_cast<const OrtValue*>(handle);
  int has_value = 0;
  int is_tensor = 0;
  size_t bytes = 0;
  const void* data = nullptr;
  const OrtMemoryInfo* memory = nullptr;
  if (!succeeds(api->HasValue(value, &has_value)) || has_value == 0 ||
      !succeeds(api->IsTensor(value, &is_tensor)) || is_tensor == 0 ||
      !succeeds(api->GetTensorSizeInBytes(value, &bytes)) ||
      !succeeds(api->GetTensorData(value, &data)) ||
      !succeeds(api->GetTensorMemoryInfo(value, &memory))) {
    return {};
  }
  OrtMemoryInfoDeviceType device = OrtMemoryInfoDeviceType_CPU;
  api->MemoryInfoGetDeviceType(memory, &device);
  return {.identity = data, .bytes = static_cast<int64_t>(bytes), .device = device};
}

}  // namespace

const char* bindsan_start_storage_reader(void* binding, BindsanStorageReader* reader) {
  const auto entry = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(binding, "OrtGetApiBase"));
  api = entry != nullptr ? entry()->GetApi(ORT_API_VERSION) : nullptr;
  if (api == nullptr) return "its ONNX Runtime is older than bindsan's";
  *reader = {.find_route = find_route, .read = read};
  return nullptr;
}
