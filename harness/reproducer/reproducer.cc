#include "harness/reproducer/reproducer.h"

#include <fmt/ranges.h>

#include "harness/reproducer/call_text.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

std::string heading(const Observation& finding) {
  return fmt::format("// {} in {}\n// {}\n", finding.kind, finding.function,
                     comment_text(finding.summary));
}

bool leaks_on_device(const Observation& finding) {
  return is_leak(finding.kind) && finding.memory == Memory::Device;
}

std::string build_advice(const Observation& finding, const ReproducerSetting& setting) {
  return fmt::format(
      "//\n// This exits with a failure while the bug is there, and with 0 once it is fixed:\n"
      "//   clang++ -std=c++20 -g -fsanitize={}{} -I HEADER_FOLDER {}.cc path/to/{}\n",
      finding.kind == kinds::kDataRace ? "thread" : "address",
      leaks_on_device(finding) ? " -rdynamic" : "", finding.id,
      comment_text(fs::path(setting.library).filename().string()));
}

std::string device_preamble(ReproducerSource& source) {
  if (source.finding.device == Device::Cpu) return "";
  source.use(Helper::Gpu);
  if (source.is_kind(kinds::kDeviceFault)) source.use(Helper::ComputeSanitizer);
  return source.is_kind(kinds::kDeviceFault)
             ? "  require_gpu();\n  run_under_compute_sanitizer();\n"
             : "  require_gpu();\n";
}

std::string main_body(ReproducerSource& source, const Program& program) {
  const std::string call = fails_an_allocation(program) ? "reproduce(false);" : "reproduce();";
  std::string text = device_preamble(source);
  for (const int function : source.api.setup) {
    const Function& setup = source.api.functions[function];
    std::vector<std::string> arguments;
    for (const int64_t number : setup_arguments(setup)) {
      arguments.push_back(
          fmt::format("({}){}", setup.params[arguments.size()].type.c_type, number));
    }
    text += fmt::format("  {}({});\n", source.callee(function), fmt::join(arguments, ", "));
  }
  if (source.is_kind(kinds::kHang)) text += "  alarm(10);\n";
  if (source.is_kind(kinds::kExit)) text += "  std::atexit([] { std::_Exit(1); });\n";
  if (source.is_kind(kinds::kClosedDescriptor)) {
    source.use(Helper::Expect);
    return text + fmt::format(R"(  const int own = fcntl(open("/", O_RDONLY), F_DUPFD, 100);
  {}
  expect(fcntl(own, F_GETFD) >= 0, "a descriptor of the host has been closed");
)",
                              call);
  }
  if (fails_an_allocation(program))
    text += "  reproduce(true);  // Fills the caches, whose allocations would shift the count.\n";
  if (source.finding.is_in_background)
    return text + "  " + call + "\n  sleep(2);  // For the library's own thread.\n";
  if (!is_leak(source.finding.kind))
    return text + "  " + call + (source.is_kind(kinds::kExit) ? "\n  std::_Exit(0);\n" : "\n");
  source.use(Helper::Expect);
  const bool is_on_device = leaks_on_device(source.finding);
  source.use(is_on_device ? Helper::DeviceBlocks : Helper::HeapBytes);
  return text +
         fmt::format(
             R"(  const auto in_use_after = [](int rounds) {{
    while (rounds-- > 0) {}
    return {};
  }};
  const size_t before = in_use_after(5);
  expect(in_use_after(20) < before + 20, "memory is leaked on every round");
{})",
             call, is_on_device ? "device_blocks" : "__sanitizer_get_current_allocated_bytes()",
             is_on_device
                 ? "  expect(has_allocated, \"cudaMalloc was not seen; link with -rdynamic\");\n"
                 : "");
}

// For AddressSanitizer.
std::string more_options(const Observation& finding) {
  std::string options;
  // Which way a kernel goes may depend on the data of a new tensor, which bindsan zeroes.
  if (finding.blame == Blame::Runtime || finding.kind == kinds::kExceptionEscape)
    options += ":malloc_fill_byte=0";
  if (finding.kind == kinds::kMemoryExhaustion)
    options += fmt::format(":hard_rss_limit_mb={}", Limits().mebibytes);
  if (finding.device != Device::Cpu) options += ":protect_shadow_gap=0:verify_asan_link_order=0";
  // compute-sanitizer's own library mixes them up.
  if (finding.kind == kinds::kDeviceFault) options += ":alloc_dealloc_mismatch=0";
  return options;
}

}  // namespace

std::string write_reproducer(const Api& api, const ReproducerSetting& setting,
                             const Observation& finding, const Program& program) {
  ReproducerSource source(api, setting, finding);
  if (finding.memory == Memory::Tensor && finding.blame == Blame::Runtime && !finding.out_of_memory)
    source.use(Helper::GuardedStorage);
  write_calls(source, program);
  const std::string main = main_body(source, program);
  const std::string helpers = source.helpers();

  std::string system_includes;
  if (finding.kind == kinds::kHang || finding.is_in_background)
    system_includes = "#include <unistd.h>\n";
  if (finding.kind == kinds::kClosedDescriptor) system_includes = "#include <fcntl.h>\n";
  return fmt::format(
      R"({}{}{}{}
// Runtimes keep memory until the process ends, and a huge request fails as on a small machine.
extern "C" const char* __asan_default_options() {{
  return "detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=128{}";
}}
{}
{}void reproduce({}) {{
  {}
}}

int main() {{
{}}}
)",
      heading(finding), build_advice(finding, setting), system_includes, source.includes(),
      more_options(finding),
      finding.kind == kinds::kUndefinedBehaviour
          ? "extern \"C\" const char* __ubsan_default_options() { return \"halt_on_error=1\"; }\n"
          : "",
      helpers, fails_an_allocation(program) ? "bool has_enough_memory" : "", trim(source.body()),
      main);
}

std::string write_test_case(const Observation& finding) {
  std::string program;
  for (const std::string_view line : split(trim(finding.program), '\n'))
    program += "\n      " + c_string(std::string(line) + "\n");
  return fmt::format(
      R"({}#include <bindsan/testing.h>

extern bindsan::Binding binding;

TEST(Findings, {}_{}) {{
  constexpr const char* kProgram ={};
  EXPECT_THAT(binding.run(kProgram), bindsan::Survives());
}}
)",
      heading(finding) +
          (finding.device == Device::Cpu
               ? ""
               : fmt::format("// The binding needs .device = \"{}\".\n", name_of(finding.device))),
      finding.function, finding.id, program);
}

}  // namespace bindsan
