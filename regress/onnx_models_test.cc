// ONNX Runtime, with models that are generated and given. The bugs are those of the pinned version.
#include "harness/runtime/onnx_writer.h"
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class OnnxModels : public CommandLine {
 protected:
  CommandResult replay(std::string_view program) const {
    return bindsan({"replay", "--profile", "onnxruntime", "--out", out, saved("p.bsan", program)});
  }
};

TEST_F(OnnxModels, PointerPastItsTensorIsAFinding) {
  replay(R"(a = GetAllocatorWithDefaultOptions()
            whole = CreateTensorAsOrtValue(a, [9], int8)
            TensorAt(whole, [8])
            packed = CreateTensorAsOrtValue(a, [9], int4)
            TensorAt(packed, [4])
            TensorAt(packed, [5]))");
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow TensorAt"));
  EXPECT_EQ(report()["findings"][0]["summary"], "gives a pointer to byte 5 of a block of 5 bytes");
}

TEST_F(OnnxModels, CallsAreMadeOnBuffersOfAnyDtypeAndInsideCallbacks) {
  const CommandResult result =
      replay(R"(m = CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault)
      CreateTensorWithDataAsOrtValue(m, [0], 64, [2], string)
      CreateTensorWithDataAsOrtValue(m, [1], 2, [7], uint2)
      kernel = bindsan_pause_in_kernel(file(onnx_custom))
      context = bindsan_kernel_context(kernel)
      KernelContext_GetInputCount(context)
      provider = bindsan_pause_in_partitioning(file(onnx_branch))
      graph = bindsan_graph(provider)
      node = Graph_GetNodes(graph, 1)
      Node_GetOperatorType(node))");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.output, Not(HasSubstr("# skipped")));
  EXPECT_THAT(result.output, HasSubstr("KernelContext_GetInputCount(context0)  # ok"));
  EXPECT_THAT(result.output, HasSubstr("\"If\""));
}

TEST_F(OnnxModels, GivenAndGeneratedOnesAreRun) {
  using namespace onnx;
  // It divides by zero, but only if it is run with this name and dtype.
  const Bytes graph = node("Sub", {"p", "p"}, "zero") + node("Div", {"p", "zero"}, "q") +
                      input("p", tensor_type(kInt32)) + output("q", tensor_type(kInt32));
  fuzz({"--profile", "onnxruntime", "--only", "CreateSessionFromArray", "--file",
        saved("mine.onnx", model("mine", graph)), "--jobs", "1"},
       "100");
  EXPECT_THAT(findings(), Contains("arithmetic-fault Run"));
  EXPECT_THAT(report().dump(), HasSubstr("mine.onnx"));
  std::string corpus;
  for (const fs::path& file : programs_in(out / kCorpusFolder)) corpus += read_file(file);
  EXPECT_THAT(corpus, HasSubstr("file(\"generated-"));
}

}  // namespace
}  // namespace bindsan
