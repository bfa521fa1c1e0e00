// A host of ONNX Runtime, through its own C++ wrapper. Its argument names a mistake, or none.
#include <onnxruntime_cxx_api.h>

#include <array>
#include <cstring>
#include <string_view>

#include "harness/runtime/onnx_models.h"

namespace {

Ort::Session open_session(const Ort::Env& env) {
  const std::string model = bindsan::onnx_model("onnx_add").value();
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  return {env, model.data(), model.size(), options};
}

bool adds_one(Ort::Session& session) {
  std::array<float, 2> data = {1, 2};
  const int64_t size = data.size();
  const Ort::MemoryInfo memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  const Ort::Value input = Ort::Value::CreateTensor(memory, data.data(), data.size(), &size, 1);
  const char* x = "x";
  const char* y = "y";
  const std::vector<Ort::Value> outputs = session.Run(Ort::RunOptions(), &x, &input, 1, &y, 1);
  return session.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetElementType() ==
             outputs[0].GetTensorTypeAndShapeInfo().GetElementType() &&
         outputs[0].GetTensorMemoryInfo().GetDeviceId() == 0 &&
         outputs[0].GetTensorData<float>()[1] == 3;
}

void pass_uninitialised_options() {
  OrtCUDAProviderOptions cuda;
  std::memset(static_cast<void*>(&cuda), 0xab, sizeof cuda);
  cuda.device_id = 0;
  const Ort::SessionOptions options;
  const Ort::Status status(
      Ort::GetApi().SessionOptionsAppendExecutionProvider_CUDA(options, &cuda));
}

}  // namespace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test.
  const std::string_view mistake = argv[1];
  Ort::Env env;
  Ort::Session session = open_session(env);
  for (int i = 0; i < 100; ++i) {
    if (!adds_one(session)) return 1;
  }
  if (mistake == "environment_first") env = Ort::Env(nullptr);
  if (mistake == "uninitialised_options") pass_uninitialised_options();
}
