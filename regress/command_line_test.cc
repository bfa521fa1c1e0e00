// `bindsan` and `bindsan-fuzz`, as people run them.
#include "regress/command_line.h"

#include <fmt/ranges.h>

#include <regex>

namespace bindsan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

constexpr const char* kLibFuzzerTarget = BINDSAN_BIN_FOLDER "/bindsan-fuzz";

TEST_F(CommandLine, FuzzReportsAFindingThatReplays) {
  const CommandResult result = fuzz(target("status", "counts_elements") + Arguments{"--jobs", "2"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output,
              AllOf(HasSubstr("buffer-overflow in mica_tensor_read"), HasSubstr("faults.cc:"),
                    HasSubstr("    mica_tensor_read(t0, ")));
  const json fuzzed = report();
  ASSERT_EQ(fuzzed["findings"].size(), 1);
  EXPECT_EQ(fuzzed["findings"][0]["blame"], "binding");
  EXPECT_EQ(fuzzed["stats"]["functions_total"], 26);
  // It has gone on after the crash.
  EXPECT_GE(fuzzed["stats"]["programs"], 3000);
  EXPECT_EQ(fuzzed["stats"]["functions_called"], 25);

  const Arguments replay = {"replay", "--out", out,
                            out / fuzzed["findings"][0]["program"].get<std::string>()};
  EXPECT_EQ(bindsan(replay + target("status", "counts_elements")).exit_code, 1);
  EXPECT_EQ(report()["findings"][0]["id"], fuzzed["findings"][0]["id"]);
  EXPECT_EQ(bindsan(replay + target("status", "correct")).exit_code, 0);
  EXPECT_EQ(bindsan(Arguments{"replay", "--out", out, out / "corpus"} + target("status", "correct"))
                .exit_code,
            0);
}

TEST_F(CommandLine, FuzzResumesWithItsFindingsAndSkipsWhatItCannotRead) {
  EXPECT_EQ(fuzz(target("status", "copies_shape") + Arguments{"--exit-zero"}).exit_code, 0);
  write_file(out / "corpus/old.bsan", "removed_function()");
  const CommandResult again = fuzz(target("status", "copies_shape"), "1");
  EXPECT_EQ(again.exit_code, 1);
  EXPECT_THAT(again.errors, HasSubstr("skipping 1 saved program"));
  EXPECT_TRUE(fs::exists(out / "corpus/old.bsan"));
  EXPECT_EQ(fuzz(target("status", "correct")).exit_code, 0);
}

TEST_F(CommandLine, WrittenProfileGivesTheSameModelAndIsNeverOverwritten) {
  const fs::path profile = folder.path() / "keel.toml";
  const Arguments scan = Arguments{"scan"} + target("outerror", "correct");
  const CommandResult inferred = bindsan(scan + Arguments{"--write-profile", profile});
  EXPECT_THAT(inferred.output, AllOf(HasSubstr("call  KeelArrayCreate(type, dims)"),
                                     HasSubstr("skip  KeelErrorRelease: ")));
  EXPECT_EQ(bindsan(scan + Arguments{"--profile", profile}).output, inferred.output);
  write_file(profile, "# edited");
  EXPECT_EQ(bindsan(scan + Arguments{"--write-profile", profile}).exit_code, 2);
  EXPECT_EQ(read_file(profile), "# edited");
}

TEST_F(CommandLine, IncludeFolderOfTheSystemDoesNotHideTheToolchainsLibc) {
  saved("features.h", "#error another libc\n");
  saved("stdlib.h", "#error another libc\n");
  saved("extra.h", "typedef int number;\n");
  const Arguments mine =
      built_target("#include <stdlib.h>\n#include <extra.h>\nextern \"C\" number one();",
                   "extern \"C\" int one() { return 1; }");
  const CommandResult result = bindsan(Arguments{"scan", "-I", folder.path()} + mine);
  EXPECT_EQ(result.exit_code, 0) << result.errors;
}

TEST_F(CommandLine, LibFuzzerTargetFindsAFaultAndSavesAProgram) {
  const auto run_libfuzzer = [&](const char* variant) {
    const fs::path file = folder.path() / "target";
    EXPECT_EQ(
        bindsan(Arguments{"scan", "--write-target", file} + target("status", variant)).exit_code,
        0);
    return run_command({kLibFuzzerTarget, "--target=" + file.string(), "-runs=5000", "-seed=1",
                        "-exact_artifact_path=" + (folder.path() / "crash").string()});
  };
  EXPECT_EQ(run_libfuzzer("correct").exit_code, 0);
  EXPECT_THAT(run_libfuzzer("returns_self").errors,
              HasSubstr("bindsan: double-ownership in mica_tensor_cast"));
  EXPECT_EQ(bindsan(Arguments{"replay", "--out", out, folder.path() / "crash"} +
                    target("status", "returns_self"))
                .exit_code,
            1);
}

TEST_F(CommandLine, LibFuzzerTargetNeedsNoArguments) {
  const CommandResult result =
      run_command({kLibFuzzerTarget, saved("p", "aoti_torch_abi_version()")});
  EXPECT_EQ(result.exit_code, 0) << result.errors;
}

TEST_F(CommandLine, FuzzesLibtorchsOwnShim) {
  EXPECT_EQ(fuzz({"--profile", "aoti", "--jobs", "1"}).exit_code, 1);
  EXPECT_GE(report()["stats"]["functions_ok"], 200);
  EXPECT_THAT(findings(), Contains("exception-escape aoti_torch_print_tensor_handle"));
}

TEST_F(CommandLine, CrashOnWhatAFailedCallLeftIsBlamedOnThatCall) {
  // The result is too large to allocate, and `out` keeps its shape all the same.
  const fs::path program = saved("resize.bsan", R"(
    a = aoti_torch_aten_full([100000, 1], 1, float32, null, null, null)
    b = aoti_torch_aten_full([1, 100000], 1, float32, null, null, null)
    out = aoti_torch_empty_strided([1], [1], float32, cpu)
    aoti_torch_cpu_mm_out(out, a, b)
    aoti_torch_zero_(out))");
  bindsan({"replay", "--profile", "aoti", "--out", out, program});
  EXPECT_THAT(findings(), testing::ElementsAre("corrupt-tensor-on-error aoti_torch_cpu_mm_out"));
}

TEST_F(CommandLine, LongOverrunIsNotBlamedOnTheNextArgument) {
  const fs::path program = saved("overrun.bsan", R"(
    t = aoti_torch_create_tensor_from_blob([1], [1], [1], 0, float32, cpu)
    aoti_torch_cpu_resize_(t, [4000], null)
    aoti_torch_zero_(t))");
  bindsan({"replay", "--profile", "aoti", "--out", out, program});
  EXPECT_THAT(findings(), testing::ElementsAre("corrupt-tensor-on-error aoti_torch_cpu_resize_"));
}

TEST_F(CommandLine, OnnxRuntimeAlwaysHasAnEnvironment) {
  // It logs the second entry, which aborts with no environment.
  const fs::path program = saved("log.bsan", R"(
    options = CreateRunOptions()
    AddRunConfigEntry(options, "a", "1")
    AddRunConfigEntry(options, "a", "1"))");
  EXPECT_EQ(bindsan({"replay", "--profile", "onnxruntime", "--out", out, program}).exit_code, 0);
}

TEST_F(CommandLine, RunsASessionOfOnnxRuntime) {
  const fs::path program = saved("run.bsan", R"(
    env = CreateEnv(ORT_LOGGING_LEVEL_FATAL, "a")
    options = CreateSessionOptions()
    session = CreateSession(env, file(onnx_matmul), options)
    memory = CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault)
    x = CreateTensorWithDataAsOrtValue(memory, [1], 24, [3, 2], float32)
    y = Run(session, null, ["x"], [x], ["y"])
    shape = GetTensorTypeAndShape(y)
    GetDimensions(shape, 2)
    Run(session, null, ["nothing"], [x], ["y"]))");
  const CommandResult result =
      bindsan({"replay", "--profile", "onnxruntime", "--out", out, program});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.output, AllOf(HasSubstr("GetDimensions(shape0, 2)  # ok 3 2"),
                                   HasSubstr("# error: Invalid input name: nothing")));
}

Arguments outside_target(const OutsideBinding& binding, const char* profile) {
  if (binding.headers.empty()) return {};
  Arguments arguments = {"--profile", profile, "--lib", binding.library};
  for (const fs::path& header : binding.headers)
    arguments = arguments + Arguments{"--header", header};
  return arguments;
}

TEST_F(CommandLine, FuzzesTorchSharp) {
  const Arguments torchsharp =
      outside_target(outside_binding("BINDSAN_TORCHSHARP", "THS"), "torchsharp");
  if (torchsharp.empty())
    GTEST_SKIP() << "set BINDSAN_TORCHSHARP_LIBRARY and BINDSAN_TORCHSHARP_HEADERS";
  EXPECT_EQ(fuzz(torchsharp, "30000").exit_code, 1);
  EXPECT_GT(report()["stats"]["functions_called"].get<int>() * 10,
            report()["stats"]["functions_total"].get<int>() * 9);
  EXPECT_THAT(findings(), Contains("exception-escape THSTensor_matmul"));
}

TEST_F(CommandLine, GoesForwardAndBackwardThroughEachFamilyOfTorchSharp) {
  const Arguments torchsharp =
      outside_target(outside_binding("BINDSAN_TORCHSHARP", "THS"), "torchsharp");
  if (torchsharp.empty())
    GTEST_SKIP() << "set BINDSAN_TORCHSHARP_LIBRARY and BINDSAN_TORCHSHARP_HEADERS";
  const Arguments functions = {"THSTensor_conv2d",     "THSTensor_max_pool2d",
                               "THSNN_LSTM_forward",   "THSNN_MultiheadAttention_forward",
                               "THSLinalg_svd",        "THSNN_Optimizer_step",
                               "THSJIT_Module_forward"};
  fuzz(torchsharp + Arguments{"--only", fmt::format("{{{}}}", fmt::join(functions, ","))},
       "100000");
  std::string corpus;
  for (const fs::path& file : list_files(out / "corpus", ".bsan")) corpus += read_file(file);
  for (const std::string& function : functions) {
    EXPECT_TRUE(std::regex_search(
        corpus, std::regex(function + R"(\(.*\n.*THSTensor_sum\(.*\nTHSTensor_backward)")))
        << function;
  }
}

TEST_F(CommandLine, FuzzesTorchSys) {
  const Arguments tch = outside_target(outside_binding("BINDSAN_TCH", "torch_api"), "tch");
  if (tch.empty()) GTEST_SKIP() << "set BINDSAN_TCH_LIBRARY and BINDSAN_TCH_HEADERS";
  fuzz(tch, "5000");
  EXPECT_GT(report()["stats"]["functions_ok"], 1400);
}

}  // namespace
}  // namespace bindsan
