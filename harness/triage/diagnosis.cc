#include "harness/triage/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// One that lies beside a binding starts with the binding's name.
bool is_in_plugin(const Frame& frame) {
  const std::string module = fs::path(frame.module).filename();
  return module.starts_with("libbindsan-") || module.find(".bindsan-") != std::string::npos;
}

bool is_system_module(const Frame& frame) {
  constexpr auto kModules = std::to_array<std::string_view>(
      {"bindsan-", "libc.so", "libm.so", "libstdc++", "libgcc_s", "libffi", "ld-linux"});
  const std::string module = fs::path(frame.module).filename();
  return module.empty() || is_in_plugin(frame) ||
         std::ranges::any_of(kModules,
                             [&](std::string_view name) { return module.starts_with(name); });
}

bool is_plumbing(const Frame& frame) {
  return is_system_module(frame) || frame.file.find("/include/c++/") != std::string::npos ||
         frame.symbol == "__clang_call_terminate";
}

bool is_reading_results(const Frame& frame) {
  return frame.symbol.find("bindsan::ResultReader::") != std::string::npos;
}

// One mistake with memory shows as any of these, by the luck of the heap.
bool is_memory_error(std::string_view kind) {
  return is_stray_access(kind) || kind == kinds::kUseAfterFree || kind == kinds::kDoubleFree ||
         kind == kinds::kDanglingStackReference || kind == kinds::kAbort;
}

class Diagnoser {
 public:
  Diagnoser(const Api& api, const std::string& library, const Fault& fault)
      : api_(api), library_(library), fault_(fault), stacks_(fault.stacks) {
    for (Stack& stack : stacks_) std::erase_if(stack.frames, is_plumbing);
    std::erase_if(stacks_, [](const Stack& stack) { return stack.frames.empty(); });
    if (is_leak(fault.kind) && !stacks_.empty()) {
      // Of all that survives, the binding's own allocation holds the rest.
      const auto own =
          std::ranges::find_if(stacks_, [&](const Stack& s) { return starts_in_binding(s); });
      stacks_ = {own != stacks_.end() ? *own : stacks_.front()};
    }
  }

  Finding finding() const {
    const Function& function = api_.functions[fault_.function];
    Finding finding{
        .kind = fault_.kind,
        .function = function.name,
        .blame = is_runtime_at_fault() ? Blame::Runtime : Blame::Binding,
        .summary = fault_.summary,
        .file = function.file,
        .line = function.line,
        .stacks = stacks_,
        .site = site(),
        .out_of_memory = fault_.out_of_memory,
        .memory = fault_.memory,
        .is_in_result = !fault_.stacks.empty() &&
                        std::ranges::any_of(fault_.stacks.front().frames, is_reading_results)};
    finding.is_benign = is_gap_in_stand_in(finding) ||
                        (is_leak(fault_.kind) && finding.blame == Blame::Runtime && may_be_cycle());
    if (fault_.out_of_memory) finding.summary = "when memory runs out, " + finding.summary;
    if (const Frame* frame = nearest_source_frame()) {
      finding.file = frame->file;
      finding.line = frame->line;
    }
    finding.id = finding_id(signature(finding));
    return finding;
  }

 private:
  bool is_in_binding(const Frame& frame) const {
    std::error_code ignored;
    return frame.module == library_ || fs::equivalent(frame.module, library_, ignored);
  }

  // A frame with a source line in the binding is inline code from the runtime's headers, which the
  // binding answers for.
  bool passes_through_kernel(const Stack& stack) const {
    return std::ranges::any_of(stack.frames, [&](const Frame& frame) {
      return (frame.line == 0 || !is_in_binding(frame)) &&
             mentions_any(frame.symbol, api_.kernel_prefixes);
    });
  }

  bool starts_in_binding(const Stack& stack) const {
    return is_in_binding(stack.frames.front()) && !passes_through_kernel(stack);
  }

  // A runtime that was built without CUDA may lack the code that would have made a copy, and the
  // CPU's kernels say nothing about a GPU's.
  bool is_gap_in_stand_in(const Finding& finding) const {
    if (api_.device != Device::StandIn || finding.is_in_result || stacks_.empty()) return false;
    if (fault_.kind == kinds::kDevicePointerOnHost) return !starts_in_binding(stacks_.front());
    return finding.blame == Blame::Runtime && fault_.memory != Memory::Argument &&
           std::ranges::any_of(fault_.stacks.front().frames, is_in_plugin);
  }

  bool may_be_cycle() const {
    return std::ranges::any_of(fault_.stacks, [&](const Stack& stack) {
      return std::ranges::any_of(stack.frames, [&](const Frame& frame) {
        return mentions_any(frame.symbol, api_.cycle_prefixes);
      });
    });
  }

  bool is_runtime_at_fault() const {
    if (fault_.breaks_contract || api_.kernel_prefixes.empty()) return false;
    if (is_leak(fault_.kind)) return stacks_.empty() || !starts_in_binding(stacks_.front());
    // A runtime checks each launch, and throws from its kernel.
    if (fault_.kind == kinds::kDeviceFault)
      return !stacks_.empty() && passes_through_kernel(stacks_.front());
    if (fault_.kind == kinds::kDanglingStackReference || fault_.stacks.empty()) return false;
    // The host crashes on what the binding returned.
    const std::vector<Frame>& crashed = fault_.stacks.front().frames;
    if (std::ranges::any_of(crashed, is_reading_results)) return false;
    // Generated and hand-written kernels cannot be unwound.
    const auto in_binding = [&](const Frame& frame) { return is_in_binding(frame); };
    if (std::ranges::none_of(crashed, in_binding)) return true;
    if (stacks_.empty()) return false;
    // Memory that the binding freed, or allocated too small, was not passed on faithfully.
    if (std::any_of(stacks_.begin() + 1, stacks_.end(),
                    [&](const Stack& s) { return starts_in_binding(s); })) {
      return false;
    }
    if (passes_through_kernel(stacks_.front())) return true;
    if (is_excess(fault_.kind)) return !starts_in_binding(stacks_.front());
    // Anything in the runtime may fail when memory runs out, but a stray access just inside it is
    // the binding using an object that it did not get.
    constexpr ptrdiff_t kJustInside = 2;
    const std::vector<Frame>& frames = stacks_.front().frames;
    const ptrdiff_t depth = std::ranges::find_if(frames, in_binding) - frames.begin();
    return fault_.out_of_memory && depth > (is_stray_access(fault_.kind) ? kJustInside : 0);
  }

  // What tells this bug from all others. It holds no line, address or symbol, which a rebuild
  // changes.
  std::string signature(const Finding& finding) const {
    const std::string_view blame = name_of(finding.blame);
    std::string_view kind = fault_.kind;
    if (is_memory_error(kind)) kind = "memory error";
    if (is_leak(kind)) kind = kinds::kLeak;
    // Where it happens to be interrupted says little about whose it is, and whether time or memory
    // runs out first depends on the machine.
    if (is_excess(fault_.kind)) return fmt::format("{} {}", kinds::kHang, finding.function);
    // Each of these is one decision, often in a macro or a shared helper, whichever function shows
    // it.
    const bool is_unhandled =
        fault_.kind == kinds::kExceptionEscape || fault_.kind == kinds::kAbort;
    if (fault_.out_of_memory && (is_unhandled || finding.blame == Blame::Runtime)) {
      return fmt::format("{} out of memory", blame);
    }
    if (fault_.out_of_memory && fault_.kind == kinds::kLeakOnError)
      return fmt::format("{} {} out of memory", blame, kind);
    if (fault_.kind == kinds::kCorruptTensorOnError && finding.blame == Blame::Runtime) {
      return fmt::format("{} {}", blame, kind);
    }
    return fmt::format("{} {} {}", blame, kind, finding.function);
  }

  uint64_t site() const {
    constexpr size_t kDepth = 3;
    if (fault_.breaks_contract || fault_.stacks.empty() || fault_.stacks.front().title != "crashed")
      return 0;
    // Frames that were inlined into one another share an address.
    std::vector<uint64_t> addresses;
    for (const Frame& frame : fault_.stacks.front().frames) {
      const uint64_t address = hash_pair(hash_text(frame.module), frame.offset);
      if (!is_system_module(frame) && (addresses.empty() || addresses.back() != address))
        addresses.push_back(address);
    }
    if (addresses.size() < kDepth) return 0;
    return std::accumulate(addresses.begin(), addresses.begin() + kDepth, hash_text(fault_.kind),
                           hash_pair);
  }

  const Frame* nearest_source_frame() const {
    const std::string toolchain = toolchain_folder();
    const std::string& culprit = api_.functions[fault_.function].name;
    const auto is_source = [&](const Frame& frame) {
      return frame.line != 0 && is_in_binding(frame) && !frame.file.starts_with(toolchain) &&
             !frame.file.starts_with("/usr/") &&
             !mentions_any(frame.file, {"/include/torch/", "/include/ATen/", "/include/c10/"});
    };
    for (const Stack& stack : stacks_) {
      // A later call that trips over the culprit's mistake is not the place to look.
      const bool is_elsewhere =
          std::ranges::any_of(
              stack.frames,
              [&](const Frame& frame) { return api_.find_function(frame.symbol) != kNone; }) &&
          std::ranges::find(stack.frames, culprit, &Frame::symbol) == stack.frames.end();
      const auto found = std::ranges::find_if(stack.frames, is_source);
      if (!is_elsewhere && found != stack.frames.end()) return &*found;
    }
    return nullptr;
  }

  const Api& api_;
  const std::string& library_;
  const Fault& fault_;
  std::vector<Stack> stacks_;
};

}  // namespace

Finding diagnose(const Api& api, const std::string& library, const Fault& fault) {
  return Diagnoser(api, library, fault).finding();
}

std::string finding_id(std::string_view signature) {
  constexpr int kIdBits = 48;
  return fmt::format("{:012x}", hash_pair(hash_text(signature), 0) >> (64 - kIdBits));
}

std::string short_symbol(std::string_view symbol) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  while (!symbol.empty()) {
    const char c = symbol.front();
    if (symbol.starts_with(kAnonymous)) {
      symbol.remove_prefix(kAnonymous.size());
      continue;
    }
    if (name.ends_with("operator"))
      return name + std::string(symbol.substr(0, symbol.find('(', 1)));
    if (depth == 0 && (c == '(' || c == ',' || c == '>')) break;
    if (depth == 0 && c == ' ') {
      name.clear();  // That was the return type.
    } else if (depth == 0 && c != '<') {
      name += c;
    }
    depth += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    symbol.remove_prefix(1);
  }
  return name;
}

}  // namespace bindsan
