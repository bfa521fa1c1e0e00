// bindsan-bench: how many images a second a forward pass takes. See docs/benchmarks.md.
#include <ATen/Parallel.h>
#include <c10/util/Logging.h>
#include <torch/version.h>
#include <CLI/CLI.hpp>

#include <fstream>

#include "bench/forward/cases.h"
#include "bench/forward/cuda.h"
#include "bench/forward/table.h"
#include "bench/forward/timing.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan::bench {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "unknown";
}

void describe_machine() {
  benchmark::AddCustomContext("cpu", processor_name());
  benchmark::AddCustomContext("threads", std::to_string(at::get_num_threads()));
  benchmark::AddCustomContext("libtorch", TORCH_VERSION);
  for (const auto& [key, value] : cuda().description) benchmark::AddCustomContext(key, value);
  if (cuda().description.empty()) {
    fmt::print(stderr,
               "Skipping the cuda benchmarks: there is no GPU, or this build has no CUDA.\n");
  }
}

int run(std::vector<char*> arguments) {
  static CLI::App app("Times forward passes. Google Benchmark's flags apply too.", "bindsan-bench");
  OwnPass own;
  app.add_option("--script", own.script, "Time this TorchScript file")->option_text("FILE");
  CLI::Option* target = app.add_option("--target", own.target, "From bindsan scan --write-target")
                            ->option_text("FILE");
  CLI::Option* program = app.add_option("--program", own.program, "Time the end of this program")
                             ->option_text("FILE")
                             ->needs(target);
  target->needs(program);
  app.add_option("--calls", own.timed_calls, "How many of its last calls (default: 1)")
      ->option_text("N")
      ->check(CLI::PositiveNumber)
      ->needs(program);
  app.add_option("--expect", own.expected, "The numbers that those calls must give")
      ->option_text("FILE")
      ->needs(program);
  app.add_option("--shape", own.shape, "Of the input, batch first (default: 1,3,224,224)")
      ->option_text("N,...")
      ->delimiter(',')
      ->check(CLI::PositiveNumber);

  // Before the user's own, which win.
  std::array<std::string, 3> defaults = {"--benchmark_repetitions=5", "--benchmark_min_time=0.1s",
                                         "--benchmark_display_aggregates_only=true"};
  for (std::string& flag : defaults) arguments.insert(arguments.begin() + 1, flag.data());
  // Google Benchmark would empty the user's file before it knows whether anything is to run.
  constexpr std::string_view kOutFlag = "--benchmark_out=";
  fs::path out;
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(kOutFlag)) out = argument.substr(kOutFlag.size());
  }
  const TemporaryFolder folder;
  std::string draft_flag = fmt::format("{}{}", kOutFlag, (folder.path() / "results").string());
  arguments.push_back(draft_flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), [] {
    fmt::print("{}\n", app.help());
    benchmark::PrintDefaultHelp();
  });
  try {
    app.parse(count, arguments.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }

  c10::SetStackTraceFetcher([] { return std::string(); });
  if (!own.program.empty()) {
    add_program(own);
  } else if (!own.script.empty()) {
    add_script(own);
  } else {
    add_networks();
  }
  describe_machine();
  TableReporter reporter;
  const size_t matched = benchmark::RunSpecifiedBenchmarks(&reporter);
  finish_benchmarks();
  benchmark::ClearRegisteredBenchmarks();
  if (matched == 0) return kBadInput;
  if (!out.empty()) write_file(out, read_file(folder.path() / "results"));
  return reporter.has_failures() ? kFailure : 0;
}

}  // namespace
}  // namespace bindsan::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): any other is our own bug.
  try {
    return bindsan::bench::run({argv, argv + argc});
  } catch (const bindsan::InputError& error) {
    fmt::print(stderr, "bindsan-bench: {}\n", bindsan::printable(error.what()));
    return bindsan::bench::kBadInput;
  }
}
