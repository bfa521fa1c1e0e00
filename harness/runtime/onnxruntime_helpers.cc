// Reproducers hold a copy of this file and its header, so it needs nothing else of bindsan.
#include "harness/runtime/onnxruntime_helpers.h"

#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include <array>
#include <future>
#include <string>
#include <thread>

struct BindsanPause {
  enum class Place : unsigned char { Kernel, ShapeInference, Partitioning };

  // On the session's thread. Only the first time counts.
  void wait_at(Place here, const void* given) {
    if (here != place || object != nullptr) return;
    object = const_cast<void*>(given);
    arrival.set_value();
    resumption.get_future().wait();
  }

  Place place;
  std::string model;
  void* object = nullptr;  // What the callback was given.
  OrtKernelInfo* kernel_info = nullptr;
  std::promise<void> arrival;
  std::promise<void> resumption;
  std::thread thread;
};

namespace bindsan_helpers {
namespace {

using Place = BindsanPause::Place;

thread_local BindsanPause* current = nullptr;

// That of the library which is loaded already. Null if it is older than the header.
const OrtApi* runtime() {
  static const OrtApi* const table = []() -> const OrtApi* {
    void* library = dlopen("libonnxruntime.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return nullptr;
    auto* base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
    return base()->GetApi(ORT_API_VERSION);
  }();
  return table;
}

bool succeeds(OrtStatus* status) {
  if (status != nullptr) runtime()->ReleaseStatus(status);
  return status == nullptr;
}

// A function of any signature that gives that value.
template <auto kValue>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): the compiler writes one for an enumerator.
constexpr auto kAlways = [](auto... /*arguments*/) noexcept { return kValue; };
constexpr auto kOwnName = [](auto /*self*/) noexcept { return "Pause"; };

OrtCustomOp custom_operator() {
  OrtCustomOp op{};
  op.version = ORT_API_VERSION;
  op.GetName = kOwnName;
  op.GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
  op.GetInputTypeCount = kAlways<size_t{2}>;
  op.GetOutputTypeCount = kAlways<size_t{1}>;
  op.GetInputType = op.GetOutputType = kAlways<ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT>;
  op.GetInputCharacteristic = op.GetOutputCharacteristic = kAlways<INPUT_OUTPUT_REQUIRED>;
  op.GetInputMemoryType = kAlways<OrtMemTypeDefault>;
  op.CreateKernelV2 = [](const OrtCustomOp*, const OrtApi* table, const OrtKernelInfo* info,
                         void** kernel) {
    *kernel = current;
    return table->CopyKernelInfo(info, &current->kernel_info);
  };
  op.KernelComputeV2 = [](void* /*kernel*/, OrtKernelContext* context) {
    current->wait_at(Place::Kernel, context);
    return runtime()->CreateStatus(ORT_FAIL, "it has no result");
  };
  op.KernelDestroy = [](void* /*kernel*/) { runtime()->ReleaseKernelInfo(current->kernel_info); };
  op.InferOutputShapeFn = [](const OrtCustomOp*, OrtShapeInferContext* context) -> OrtStatus* {
    current->wait_at(Place::ShapeInference, context);
    return nullptr;
  };
  return op;
}

OrtStatus* create_provider(OrtEpFactory* /*factory*/, const OrtHardwareDevice* const* /*devices*/,
                           const OrtKeyValuePairs* const* /*metadata*/, size_t /*count*/,
                           const OrtSessionOptions* /*options*/, const OrtLogger* /*logger*/,
                           OrtEp** made) noexcept {
  thread_local OrtEp provider{};
  provider.ort_version_supported = ORT_API_VERSION;
  provider.GetName = kOwnName;
  provider.GetCapability = [](OrtEp*, const OrtGraph* graph,
                              OrtEpGraphSupportInfo*) noexcept -> OrtStatus* {
    // Subgraphs come first.
    const OrtNode* parent = nullptr;
    if (succeeds(runtime()->Graph_GetParentNode(graph, &parent)) && parent == nullptr)
      current->wait_at(Place::Partitioning, graph);
    return nullptr;
  };
  *made = &provider;
  return nullptr;
}

OrtEpFactory provider_factory() {
  OrtEpFactory factory{};
  factory.ort_version_supported = ORT_API_VERSION;
  factory.GetName = factory.GetVendor = kOwnName;
  factory.GetVersion = [](const OrtEpFactory*) noexcept { return "1.0.0"; };
  factory.GetVendorId = kAlways<uint32_t{0}>;
  factory.CreateEp = create_provider;
  factory.ReleaseEp = [](OrtEpFactory*, OrtEp*) noexcept {};
  factory.CreateDataTransfer = [](OrtEpFactory*,
                                  OrtDataTransferImpl** none) noexcept -> OrtStatus* {
    *none = nullptr;
    return nullptr;
  };
  factory.IsStreamAware = kAlways<false>;
  return factory;
}

void run_once(OrtSession* session) {
  const OrtApi* table = runtime();
  const std::array<int64_t, 2> shape = {1, 2};
  std::array<float, 2> elements = {1, 2};
  const std::array<const char*, 2> names = {"x", "y"};
  OrtMemoryInfo* memory = nullptr;
  OrtValue* input = nullptr;
  OrtValue* output = nullptr;
  if (succeeds(table->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &memory)) &&
      succeeds(table->CreateTensorWithDataAsOrtValue(memory, elements.data(), sizeof elements,
                                                     shape.data(), shape.size(),
                                                     ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input)))
    succeeds(table->Run(session, nullptr, names.data(), &input, 1, &names[1], 1, &output));
  table->ReleaseValue(output);
  table->ReleaseValue(input);
  table->ReleaseMemoryInfo(memory);
}

void run_session(BindsanPause* pause) {
  const OrtApi* table = runtime();
  current = pause;
  const OrtCustomOp op = custom_operator();
  OrtEpFactory factory = provider_factory();
  OrtEnv* env = nullptr;
  OrtSessionOptions* options = nullptr;
  OrtCustomOpDomain* domain = nullptr;
  const OrtEpDevice* const* known = nullptr;
  size_t known_count = 0;
  OrtEpDevice* device = nullptr;
  OrtSession* session = nullptr;
  const bool is_ready =
      succeeds(table->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "bindsan", &env)) &&
      succeeds(table->CreateSessionOptions(&options)) &&
      succeeds(table->SetIntraOpNumThreads(options, 1)) &&
      succeeds(table->SetSessionGraphOptimizationLevel(options, ORT_DISABLE_ALL)) &&
      succeeds(table->CreateCustomOpDomain("bindsan", &domain)) &&
      succeeds(table->CustomOpDomain_Add(domain, &op)) &&
      succeeds(table->AddCustomOpDomain(options, domain)) &&
      (pause->place != Place::Partitioning ||
       (succeeds(table->GetEpDevices(env, &known, &known_count)) && known_count > 0 &&
        succeeds(table->GetEpApi()->CreateEpDevice(&factory, table->EpDevice_Device(*known),
                                                   nullptr, nullptr, &device)) &&
        succeeds(table->SessionOptionsAppendExecutionProvider_V2(options, env, &device, 1, nullptr,
                                                                 nullptr, 0))));
  if (is_ready &&
      succeeds(table->CreateSessionFromArray(env, pause->model.data(), pause->model.size(), options,
                                             &session)) &&
      pause->place == Place::Kernel)
    run_once(session);
  table->ReleaseSession(session);
  table->ReleaseSessionOptions(options);
  table->GetEpApi()->ReleaseEpDevice(device);
  table->ReleaseCustomOpDomain(domain);
  table->ReleaseEnv(env);
  if (pause->object == nullptr) pause->arrival.set_value();
}

BindsanPause* pause_in(Place place, const void* model, size_t size) {
  if (runtime() == nullptr) return nullptr;
  auto* pause = new BindsanPause{.place = place, .model = {static_cast<const char*>(model), size}};
  const std::future<void> arrival = pause->arrival.get_future();
  pause->thread = std::thread(run_session, pause);
  arrival.wait();
  if (pause->object != nullptr) return pause;
  bindsan_resume(pause);
  return nullptr;
}

const OrtModelEditorApi* editor() {
  return runtime() != nullptr ? runtime()->GetModelEditorApi() : nullptr;
}

}  // namespace
}  // namespace bindsan_helpers

BindsanPause* bindsan_pause_in_kernel(const void* model_data, size_t size) {
  return bindsan_helpers::pause_in(BindsanPause::Place::Kernel, model_data, size);
}

BindsanPause* bindsan_pause_in_shape_inference(const void* model_data, size_t size) {
  return bindsan_helpers::pause_in(BindsanPause::Place::ShapeInference, model_data, size);
}

BindsanPause* bindsan_pause_in_partitioning(const void* model_data, size_t size) {
  return bindsan_helpers::pause_in(BindsanPause::Place::Partitioning, model_data, size);
}

void bindsan_resume(BindsanPause* pause) {
  pause->resumption.set_value();
  pause->thread.join();
  delete pause;
}

OrtKernelContext* bindsan_kernel_context(BindsanPause* in_kernel) {
  return static_cast<OrtKernelContext*>(in_kernel->object);
}

const OrtKernelInfo* bindsan_kernel_info(BindsanPause* in_kernel) { return in_kernel->kernel_info; }

OrtShapeInferContext* bindsan_shape_context(BindsanPause* in_shape_inference) {
  return static_cast<OrtShapeInferContext*>(in_shape_inference->object);
}

const OrtGraph* bindsan_graph(BindsanPause* in_partitioning) {
  return static_cast<const OrtGraph*>(in_partitioning->object);
}

OrtNode* bindsan_new_node() {
  using namespace bindsan_helpers;
  const std::array<const char*, 2> names = {"x", "y"};
  OrtNode* node = nullptr;
  if (editor() != nullptr) {
    succeeds(
        editor()->CreateNode("Relu", "", "a", names.data(), 1, &names[1], 1, nullptr, 0, &node));
  }
  return node;
}

OrtValueInfo* bindsan_new_value_info() {
  using namespace bindsan_helpers;
  if (editor() == nullptr) return nullptr;
  OrtTensorTypeAndShapeInfo* shape = nullptr;
  OrtTypeInfo* type = nullptr;
  OrtValueInfo* info = nullptr;
  if (succeeds(runtime()->CreateTensorTypeAndShapeInfo(&shape)) &&
      succeeds(runtime()->SetTensorElementType(shape, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)) &&
      succeeds(editor()->CreateTensorTypeInfo(shape, &type)))
    succeeds(editor()->CreateValueInfo("x", type, &info));
  runtime()->ReleaseTypeInfo(type);
  runtime()->ReleaseTensorTypeAndShapeInfo(shape);
  return info;
}
