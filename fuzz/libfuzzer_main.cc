// bindsan-fuzz [--target=FILE] [--misuse] [libFuzzer's flags and corpus folders]
// bindsan-fuzz --print-options
//
// A plain libFuzzer target whose inputs are programs. As with any such target, the first fault
// ends it. The target file comes from `bindsan scan --write-target`, and by default lies beside
// this program.
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/ubsan_interface.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "harness/api/target.h"
#include "harness/exec/leak_probe.h"
#include "harness/generator/mutator.h"
#include "harness/program/text.h"
#include "harness/support/error.h"
#include "harness/support/process.h"
#include "harness/support/text.h"
#include "harness/worker/confinement.h"
#include "harness/worker/crash_explanation.h"

namespace bindsan {
namespace {

// libFuzzer reads this section along with the edges of instrumented libraries.
[[gnu::used,
  gnu::section(
      "__libfuzzer_extra_counters")]] std::array<uint8_t, size_t{1} << 16> feature_counters;

// A runtime may abort when memory runs out. That would end every run, and only triage can tell it
// from a fault of the binding.
bool fails_allocations(const Api& api) { return api.kernel_prefixes.empty(); }

// Nothing is learnt from runs, since libFuzzer expects the same mutation for the same seed.
std::unique_ptr<const Experience> assumed_experience(const Api& api) {
  constexpr uint32_t kUsualAllocations = 8;
  auto experience = std::make_unique<Experience>();
  for (size_t i = 0; fails_allocations(api) && i < api.functions.size(); ++i)
    experience->functions[i].allocations = kUsualAllocations;
  return experience;
}

class Fuzzer {
 public:
  Fuzzer(const Target& target, bool misuse)
      : library_(target.library),
        api_(target.model()),
        executor_(api_, target.library, scratch_.path(), position_),
        mutator_(api_, *experience_, random_, misuse) {
    if (mutator_.generator().catalogue().callable.empty()) {
      throw InputError("{}: none of its functions can be called", target.library);
    }
    explain_crashes(executor_, [this](const Fault& fault) { announce(fault); });
  }

  // False if the input is no program.
  bool run(std::string_view text) {
    const Program program = parse(text);
    if (program.calls.empty()) return false;
    // libFuzzer's own paths may be relative, so the working folder changes only for the run.
    check_system_call(chdir(scratch_.path().c_str()), "chdir");
    const Run& run = executor_.run(program);
    for (const Feature& feature : run.features)
      feature_counters[feature.hash % feature_counters.size()] = 1;
    std::optional<Fault> fault = run.may_leak ? find_leak(executor_, program, 1) : run.fault;
    if (fault && !run.fault) fault = find_leak(executor_, program, kConfirmingLeakRounds);
    return_to_start_folder();
    if (fault && (!is_leak(fault->kind) || is_bindings_own(*fault))) {
      announce(*fault);
      abort_for(*fault);
    }
    return true;
  }

  size_t mutate(std::string_view text, std::string_view other, std::span<uint8_t> out,
                unsigned seed) {
    random_ = Random(seed);
    const Program first = parse(text);
    const Program second = parse(other);
    Generator& generator = mutator_.generator();
    Program result;
    if (first.calls.empty() || random_.percent(25)) {
      result = generator.generate(generator.choose_function());
    } else {
      result = second.calls.empty() ? mutator_.mutate(first) : mutator_.cross(first, second);
    }
    // Any prefix of a program is a program.
    std::string written = format_program(api_, result);
    if (written.size() > out.size()) written.resize(written.rfind('\n', out.size() - 1) + 1);
    return written.copy(reinterpret_cast<char*>(out.data()), out.size());
  }

  void return_to_start_folder() const {
    check_system_call(fchdir(start_folder_.number()), "fchdir");
  }

 private:
  Program parse(std::string_view text) const {
    try {
      Program program = parse_program(api_, text);
      for (Call& call : program.calls) {
        if (!fails_allocations(api_)) call.failing_allocation = 0;
      }
      return program;
    } catch (const InputError&) {
      return {};
    }
  }

  // ClusterFuzz tells crashes apart by three lines, and our own stack is the same for all. It takes
  // the text of an assertion for the first line, and the frames that follow for the others.
  [[noreturn]] void abort_for(const Fault& fault) const {
    const Function& function = api_.functions[fault.function];
    fmt::print(stderr, "ASSERTION FAILED: {} in {}\n    #0 0x0 in {} {}:{}\n", fault.kind,
               function.name, function.name, fs::path(function.file).filename().string(),
               function.line);
    std::abort();
  }

  // Telling the runtime's leaks from reference cycles takes the symbols that only triage has.
  bool is_bindings_own(const Fault& leak) const {
    return api_.cycle_prefixes.empty() || std::ranges::any_of(leak.stacks, [&](const Stack& stack) {
             const auto caller = std::ranges::find_if(
                 stack.frames, [](const Frame& frame) { return !frame.module.empty(); });
             return caller != stack.frames.end() && caller->module == library_;
           });
  }

  void announce(const Fault& fault) const {
    return_to_start_folder();  // Where libFuzzer is about to save the input.
    std::error_code ignored;
    fs::remove_all(scratch_.path(), ignored);
    if (fault.kind.empty()) return;
    fmt::print(stderr, "bindsan: {} in {}: {}\n", fault.kind, api_.functions[fault.function].name,
               printable(fault.summary));
  }

  Descriptor start_folder_{check_system_call(open(".", O_PATH | O_CLOEXEC), "open")};
  TemporaryFolder scratch_;
  std::string library_;
  Api api_;
  Position position_{};
  Executor executor_;
  Random random_{0};
  std::unique_ptr<const Experience> experience_ = assumed_experience(api_);
  Mutator mutator_;
};

// Where libFuzzer writes: the corpora, its temporary files, and crashes, which go to the working
// folder unless a flag names another.
std::vector<fs::path> folders_named_by(std::span<char*> arguments) {
  std::vector<fs::path> folders = {fs::temp_directory_path(), "."};
  for (const std::string_view argument : arguments.subspan(1)) {
    const bool is_flag = argument.starts_with('-');
    const fs::path path = is_flag ? argument.substr(argument.find('=') + 1) : argument;
    std::error_code missing;
    const fs::path folder = is_flag && !fs::is_directory(path, missing) ? path.parent_path() : path;
    if (!argument.starts_with("--") && fs::is_directory(folder, missing)) folders.push_back(folder);
  }
  return folders;
}

// The .options file of OSS-Fuzz, whose environment would otherwise override our defaults.
void print_options() {
  fmt::print("[libfuzzer]\nmax_len = 8192\ndetect_leaks = 0\n");
  // The sanitizer's own default, which OSS-Fuzz turns off.
  const std::string address = std::string(__asan_default_options()) + ":alloc_dealloc_mismatch=1";
  for (const auto& [section, options] : {std::pair<const char*, std::string_view>("asan", address),
                                         {"ubsan", __ubsan_default_options()}})
    fmt::print("[{}]\n{}\n", section, fmt::join(split(options, ':'), "\n"));
  std::fflush(stdout);
}

std::optional<Fuzzer> fuzzer;

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace
}  // namespace bindsan

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's
// interface.
extern "C" {

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace bindsan;
  constexpr std::string_view kTargetFlag = "--target=";
  fs::path target = fs::read_symlink("/proc/self/exe") += ".target";
  bool misuse = false;
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(kTargetFlag)) target = argument.substr(kTargetFlag.size());
    misuse = misuse || argument == "--misuse";
    if (argument == "--print-options") {
      print_options();
      std::_Exit(0);
    }
  }
  // As in a worker. Threads would make a crash file depend on the machine.
  for (const char* threads : {"OMP_NUM_THREADS", "MKL_NUM_THREADS"}) setenv(threads, "1", 1);
  try {
    const Target loaded = load_target(target);
    if (loaded.needs_thread_sanitizer || is_gpu(loaded.device)) {
      throw InputError("{}: only bindsan fuzz can run it with ThreadSanitizer or on a GPU",
                       loaded.library);
    }
    confine_to(folders_named_by(std::span(*argv, *argc)), loaded.device);
    fuzzer.emplace(loaded, misuse);
  } catch (const InputError& error) {
    fmt::print(stderr, "bindsan-fuzz: {}\n", printable(error.what()));
    std::_Exit(2);
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return bindsan::fuzzer->run(bindsan::as_text(data, size)) ? 0 : -1;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  return bindsan::fuzzer->mutate(bindsan::as_text(data, size), "", {data, max_size}, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                 size_t second_size, uint8_t* out, size_t max_size, unsigned seed) {
  return bindsan::fuzzer->mutate(bindsan::as_text(first, first_size),
                                 bindsan::as_text(second, second_size), {out, max_size}, seed);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
