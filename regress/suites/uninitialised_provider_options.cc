// ONNX Runtime #8579: creating a session reads a near-null address, since the caller had set some
// fields of an options struct and left the rest as stack garbage.
#include <dlfcn.h>
#include <onnxruntime_cxx_api.h>

#include <array>
#include <cstring>

#include "harness/runtime/onnx_models.h"
#include "regress/specimen/specimen.h"
#include "regress/variants.h"

// ONNX Runtime keeps what it has learnt about the processor for good.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:cpuinfo_"; }

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// As a pointer it is not null, and points nowhere.
constexpr int kGarbage = 0x5c;

// Creates a session as a host does that knows only the first version of the options, and ends the
// process: with 0 if the session has the default provider.
[[noreturn]] void create_session_over_garbage(const fs::path& library) {
  void* loaded = dlopen(library.c_str(), RTLD_NOW);
  const auto call = [&]<typename Function>(const char* name, auto... arguments) {
    return reinterpret_cast<Function*>(dlsym(loaded, name))(arguments...);
  };
  sp_session_options options;
  std::memset(&options, kGarbage, sizeof options);
  options.struct_size = offsetof(sp_session_options, provider);
  options.device_id = 0;
  options.tracks_gradients = false;
  options.max_input_elements = 0;

  sp_module module = call.operator()<decltype(sp_relu_new)>("sp_relu_new");
  sp_session session =
      call.operator()<decltype(sp_session_new)>("sp_session_new", module, &options);
  const char* provider =
      call.operator()<decltype(sp_session_provider)>("sp_session_provider", session);
  std::_Exit(provider != nullptr && std::string_view(provider) == "cpu" ? 0 : 2);
}

TEST(UninitialisedProviderOptions, GarbageFollowsTheFieldsThatTheHostKnows) {
  const SpecimenPair specimen("ignores_size");
  EXPECT_DEATH(create_session_over_garbage(specimen.faulty_library),
               "AddressSanitizer: SEGV.*make_session");
  EXPECT_EXIT(create_session_over_garbage(specimen.correct_library), testing::ExitedWithCode(0),
              "");
}

TEST(UninitialisedProviderOptions, OlderStructEndsAtAGuardPage) {
  SpecimenPair specimen("ignores_size");
  constexpr std::string_view kProgram = R"(
    m0 = sp_relu_new()
    s0 = sp_session_new(m0, {device_id: 0, tracks_gradients: false, max_input_elements: 0})
    sp_session_provider(s0)
    t0 = sp_tensor_from_values([-1, 2])
    t1 = sp_session_run(s0, t0)
    sp_tensor_copy_to(t1, 2))";
  const ProgramResult faulty = specimen.faulty.run(kProgram);
  EXPECT_THAT(faulty, HasFinding("buffer-overflow", "sp_session_new"));
  EXPECT_THAT(faulty.report, HasSubstr("argument 'options'"));

  const ProgramResult result = specimen.correct.run(kProgram);
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.calls[2].strings, ElementsAre("cpu"));
  EXPECT_THAT(result.calls.back().numbers, ElementsAre(0, 2));
}

// The fields are read inside the CUDA provider, which a CPU build does not have. What can be shown
// here is that it refuses them unread, and that the options then still make a working session.
TEST(UninitialisedProviderOptions, OnnxRuntimeWithoutCudaRefusesThem) {
  alignas(OrtCUDAProviderOptions) std::array<unsigned char, sizeof(OrtCUDAProviderOptions)> stack{};
  stack.fill(kGarbage);
  auto* cuda = reinterpret_cast<OrtCUDAProviderOptions*>(stack.data());  // As in C: no constructor.
  cuda->device_id = 0;
  cuda->arena_extend_strategy = 0;
  cuda->cudnn_conv_algo_search = OrtCudnnConvAlgoSearchExhaustive;
  cuda->do_copy_in_default_stream = 1;

  const Ort::Env environment(ORT_LOGGING_LEVEL_FATAL);
  Ort::SessionOptions options;
  EXPECT_THROW(options.AppendExecutionProvider_CUDA(*cuda), Ort::Exception);

  const std::string model = onnx_model("onnx_add").value();
  Ort::Session session(environment, model.data(), model.size(), options);
  std::array<float, 2> input = {10, 20};
  const std::array<int64_t, 1> shape = {2};
  const Ort::Value x =
      Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                               input.data(), input.size(), shape.data(), shape.size());
  const char* input_name = "x";
  const char* output_name = "y";
  const std::vector<Ort::Value> y = session.Run({}, &input_name, &x, 1, &output_name, 1);
  EXPECT_THAT(std::vector(y[0].GetTensorData<float>(), y[0].GetTensorData<float>() + 2),
              ElementsAre(11, 21));
}

}  // namespace
}  // namespace bindsan
