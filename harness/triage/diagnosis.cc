#include "harness/triage/diagnosis.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "harness/api/schema_model.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/triage/places.h"

namespace bindsan {
namespace {

bool is_reading_results(const Frame& frame) {
  return frame.symbol.find("bindsan::ResultReader::") != std::string::npos;
}

class Diagnoser {
 public:
  Diagnoser(const Api& api, const std::string& library, const Fault& fault)
      : api_(api),
        places_(api, library),
        fault_(fault),
        function_(api.functions[fault.function]),
        stacks_(fault.stacks) {
    for (Stack& stack : stacks_) std::erase_if(stack.frames, is_plumbing);
    std::erase_if(stacks_, [](const Stack& stack) { return stack.frames.empty(); });
    // Of all that survives, the binding's own allocations hold the rest.
    if (is_leak(fault.kind)) {
      const auto others = std::ranges::stable_partition(
          stacks_, [&](const Stack& stack) { return places_.starts_in_binding(stack); });
      stacks_.erase(std::max(others.begin(), stacks_.begin() + (stacks_.empty() ? 0 : 1)),
                    stacks_.end());
    }
  }

  Observation observation() const {
    Observation result{
        .kind = fault_.kind,
        .function = function_.public_name(),
        .blame = is_runtime_at_fault() ? Blame::Runtime : Blame::Binding,
        .summary = (fault_.out_of_memory ? "when memory runs out, " : "") + fault_.summary,
        .file = function_.file,
        .line = function_.line,
        .stacks = stacks_,
        .report = fault_.report,
        .detail = fault_.detail,
        .out_of_memory = fault_.out_of_memory,
        .is_located = true,
        .leaked_bytes = fault_.leaked_bytes,
        .fix = fix(),
        .is_write = fault_.is_write,
        .memory = fault_.memory,
        .is_in_result = !fault_.stacks.empty() &&
                        std::ranges::any_of(fault_.stacks.front().frames, is_reading_results),
        .is_in_background = fault_.is_in_background,
        .is_at_end = fault_.call == kNone};
    result.is_benign = is_gap_in_stand_in(result) || calls_missing_host() ||
                       (is_leak(fault_.kind) && result.blame == Blame::Runtime && may_be_cycle());
    if (const std::optional<Frame> frame = frame_to_show()) {
      result.file = frame->file;
      result.line = frame->line;
    }
    if (is_leak(fault_.kind)) {
      locate_leak(result);
    } else if (fault_.kind == kinds::kStackOverflow && !stacks_.empty()) {
      result.place = result.route = places_.recursion_in(stacks_.front());
    } else if (has_place()) {
      locate(result);
    }
    // It takes two to disagree about an allocator.
    if (const int releaser = releaser_of_results();
        fault_.kind == kinds::kAllocatorMismatch && result.is_in_result && releaser != kNone)
      result.other_functions = {api_.functions[releaser].name};
    result.id = finding_id(signature(result));
    result.cause = cause(result);
    if (shared_cause(result).empty()) result.site = site();
    return result;
  }

 private:
  bool is_escape() const { return fault_.kind == kinds::kExceptionEscape; }

  bool is_managed() const { return api_.front_end == FrontEnd::Assembly; }
  bool is_operator() const { return api_.front_end == FrontEnd::Schemas; }

  int releaser_of_results() const {
    for (const Param& param : function_.params) {
      if (param.source == Source::Output && param.type.element().release.function != kNone)
        return param.type.element().release.function;
    }
    return function_.result.type.release.function;
  }

  // A runtime that was built without CUDA may lack the code that would have made a copy, and the
  // CPU's kernels say nothing about a GPU's.
  bool is_gap_in_stand_in(const Observation& observation) const {
    if (api_.device != Device::StandIn || observation.is_in_result || stacks_.empty()) return false;
    if (fault_.kind == kinds::kDevicePointerOnHost)
      return !places_.starts_in_binding(stacks_.front());
    return observation.blame == Blame::Runtime && fault_.memory != Memory::Argument &&
           fault_.kind != kinds::kUninitialisedRead &&
           std::ranges::any_of(fault_.stacks.front().frames, is_in_plugin);
  }

  // The loader ends a process that calls a function which only the real host defines.
  bool calls_missing_host() const {
    // Nor can a finalizer do without a library that is not installed.
    if (is_managed() && fault_.kind == kinds::kAbort)
      return fault_.report.find("System.DllNotFoundException") != std::string::npos;
    return api_.has_imports && fault_.kind == kinds::kExit &&
           fault_.report.find("symbol lookup error") != std::string::npos;
  }

  bool may_be_cycle() const {
    return std::ranges::any_of(fault_.stacks, [&](const Stack& stack) {
      return std::ranges::any_of(stack.frames, [&](const Frame& frame) {
        return mentions_any(frame.symbol, api_.cycle_prefixes);
      });
    });
  }

  // The binding answers for memory that it has asked the runtime to leave as it is.
  bool asks_for_unset_memory(const Stack& stack) const {
    const auto called =
        std::ranges::find_if(stack.frames.rbegin(), stack.frames.rend(),
                             [&](const Frame& f) { return !places_.is_in_binding(f); });
    return called != stack.frames.rend() && names_unset_memory(short_symbol(called->symbol));
  }

  bool is_runtime_at_fault() const {
    if (function_.builtin != Builtin::None) return true;
    // A wrapper answers for what it lets through, and has no frame of its own here.
    if (is_managed() && (stacks_.empty() || !places_.passes_through_kernel(stacks_.front())))
      return false;
    if (fault_.breaks_contract || api_.kernel_prefixes.empty()) return false;
    if (is_leak(fault_.kind)) return stacks_.empty() || !places_.starts_in_binding(stacks_.front());
    // A runtime checks each launch, and throws from its kernel.
    if (fault_.kind == kinds::kDeviceFault || fault_.kind == kinds::kUninitialisedRead) {
      return !stacks_.empty() && places_.passes_through_kernel(stacks_.front()) &&
             (fault_.kind == kinds::kDeviceFault || !asks_for_unset_memory(stacks_.front()));
    }
    if (fault_.kind == kinds::kDanglingStackReference || fault_.stacks.empty()) return false;
    // The host crashes on what the binding returned.
    const std::vector<Frame>& crashed = fault_.stacks.front().frames;
    if (std::ranges::any_of(crashed, is_reading_results)) return false;
    // Generated and hand-written kernels cannot be unwound.
    const auto in_binding = [&](const Frame& frame) { return places_.is_in_binding(frame); };
    if (std::ranges::none_of(crashed, in_binding)) return true;
    if (stacks_.empty()) return false;
    // Memory that the binding freed, or allocated too small, was not passed on faithfully.
    if (std::any_of(stacks_.begin() + 1, stacks_.end(),
                    [&](const Stack& s) { return places_.starts_in_binding(s); })) {
      return false;
    }
    if (places_.passes_through_kernel(stacks_.front())) return true;
    if (is_excess(fault_.kind)) return !places_.starts_in_binding(stacks_.front());
    // Anything in the runtime may fail when memory runs out, but a stray access just inside it is
    // the binding using an object that it did not get.
    constexpr ptrdiff_t kJustInside = 2;
    const std::vector<Frame>& frames = stacks_.front().frames;
    const ptrdiff_t depth = std::ranges::find_if(frames, in_binding) - frames.begin();
    return fault_.out_of_memory && depth > (is_stray_access(fault_.kind) ? kJustInside : 0);
  }

  // Where a call happens to be interrupted says nothing, and nor does where a later call trips over
  // what an earlier one has left.
  bool has_place() const {
    return !is_excess(fault_.kind) && fault_.kind != kinds::kStackOverflow &&
           !is_corruption(fault_.kind) &&
           (is_escape() || !fault_.breaks_contract || is_overrun_by_own_kernel());
  }

  // Any kernel of a library that holds its runtime may overrun a buffer that one function has
  // taken.
  bool is_overrun_by_own_kernel() const {
    return fault_.kind == kinds::kBufferOverflow && fault_.memory == Memory::Argument &&
           !stacks_.empty() && std::ranges::any_of(stacks_.front().frames, [&](const Frame& frame) {
             return frame.line == 0 && places_.is_in_binding(frame) &&
                    mentions_any(frame.symbol, api_.kernel_prefixes);
           });
  }

  void locate(Observation& result) const {
    for (const Stack& stack : stacks_) {
      std::vector<Frame> own = places_.own_frames(stack);
      if (own.empty()) continue;
      // Any allocation below may be the one to fail, and without lines there is no telling the
      // binding's own checks from those of the runtime.
      const bool may_be_runtime = own.back().line == 0 && !api_.kernel_prefixes.empty();
      if (fault_.out_of_memory || (is_escape() && may_be_runtime)) own = {own.back()};
      result.place = format_place(own);
      result.route = format_route(own);
      // A kernel is compiled once for each dtype, and all have the same mistake.
      if (is_operator() && own.front().line == 0 && !own.front().symbol.empty())
        result.place = result.route;
      break;
    }
    if (fault_.out_of_memory || stacks_.empty() || stacks_.front().title != "crashed") return;
    const std::vector<Frame>& frames = stacks_.front().frames;
    const auto named =
        std::ranges::find_if(frames, [](const Frame& f) { return !f.symbol.empty(); });
    if (named != frames.end() && !places_.is_own_source(*named))
      result.inner = short_symbol(named->symbol);
  }

  void locate_leak(Observation& result) const {
    std::map<std::string, std::string> routes;  // By place.
    result.stacks.clear();
    for (const Stack& stack : stacks_) {
      const std::vector<Frame> own = places_.own_frames(stack);
      if (routes.emplace(format_place(own), format_route(own)).second)
        result.stacks.push_back(stack);
    }
    for (const auto& [place, route] : routes) {
      result.place += (result.leak_sites == 0 ? "" : ", ") + place;
      result.route += (result.leak_sites++ == 0 ? "" : ", ") + route;
    }
  }

  // What an id is made of. It holds no line, address or symbol, which a rebuild changes.
  std::string signature(const Observation& observation) const {
    const std::string_view blame = name_of(observation.blame);
    std::string_view kind = fault_.kind;
    if (is_memory_error(kind)) kind = "memory error";
    if (is_leak(kind)) kind = kinds::kLeak;
    if (is_excess(fault_.kind)) return fmt::format("{} {}", kinds::kHang, function_.public_name());
    if (std::string shared = shared_cause(observation); !shared.empty()) return shared;
    return fmt::format("{} {} {}", blame, kind, function_.public_name());
  }

  // Each of these is one decision, often in a macro or a helper, whichever function shows it.
  std::string shared_cause(const Observation& observation) const {
    const std::string_view blame = name_of(observation.blame);
    const bool is_runtime = observation.blame == Blame::Runtime;
    if (fault_.kind == kinds::kHeapCorruption) return fault_.kind;
    if (fault_.out_of_memory && (is_escape() || fault_.kind == kinds::kAbort || is_runtime))
      return fmt::format("{} out of memory", blame);
    if (fault_.out_of_memory && fault_.kind == kinds::kLeakOnError)
      return fmt::format("{} {} out of memory", blame, kinds::kLeak);
    if (fault_.kind == kinds::kCorruptTensorOnError && is_runtime)
      return fmt::format("{} {}", blame, fault_.kind);
    return "";
  }

  std::string cause(const Observation& observation) const {
    if (is_escape() && !fault_.handlers.empty())
      return fmt::format("handler of {}", fmt::join(fault_.handlers, ", "));
    if (std::string shared = shared_cause(observation); !shared.empty()) return shared;
    std::string_view kind =
        is_memory_error(fault_.kind) ? "memory error" : std::string_view(fault_.kind);
    if (is_leak(kind)) kind = kinds::kLeak;
    if (is_excess(kind)) kind = kinds::kHang;
    if (is_managed()) return cause_in_wrapper(kind, observation);
    if (fault_.kind == kinds::kStackOverflow)
      return fmt::format("{} in {} by {}", fault_.kind, function_.name, observation.place);
    // An object that a function hands over wrongly is sooner or later freed too early.
    if (family_of(kind) == Family::WrongHandover) kind = "memory error";
    // One handler is missing for all of a function's lines, and one lock for all sides of a race.
    const bool is_of_line = !observation.place.empty() && !is_escape() && kind != kinds::kDataRace;
    // The overloads of an operator share their kernel. Without source, no line tells two bugs
    // apart.
    if (is_operator()) {
      return fmt::format("{} in {} at {}", kind, family_name(function_.name),
                         is_of_line && frame_to_show() ? observation.line : 0);
    }
    // One function may run any of the runtime's kernels.
    if (is_of_line && !frame_to_show() &&
        (observation.blame == Blame::Runtime || is_overrun_by_own_kernel()) &&
        !observation.inner.empty())
      return fmt::format("{} in {}", kind, observation.inner);
    return fmt::format("{} in {} at {}", kind, function_.name, is_of_line ? observation.line : 0);
  }

  // Several methods may lead to one line of the library.
  std::string cause_in_wrapper(std::string_view kind, const Observation& observation) const {
    if (kind == kinds::kReleaseDuringCall || kind == kinds::kWrongHandleType ||
        kind == kinds::kDoubleRelease || is_escape())
      return fmt::format("{} of {}", kind, fault_.detail);
    // An object that holds itself may be of any type.
    if (kind == kinds::kStackOverflow && observation.is_at_end) return std::string(kind);
    return observation.place.empty() ? fmt::format("{} in {}", kind, function_.public_name())
                                     : fmt::format("{} at {}", kind, observation.place);
  }

  std::string fix() const {
    if (fault_.kind == kinds::kReleaseDuringCall)
      return "Call GC.KeepAlive on the owner after the native call, or pass a SafeHandle.";
    if (is_managed() && fault_.kind == kinds::kNullDereference)
      return "Check each argument, and that the import matches the header; see 'bindsan check'.";
    if (!is_escape()) return "";
    if (fault_.handlers.empty()) {
      return "This function has no exception handler around that line. Put the whole body inside "
             "one catch (...).";
    }
    return fmt::format("This handler catches only {}, and misses {}. Add a catch (...).",
                       fmt::join(fault_.handlers, " and "), fault_.detail);
  }

  std::string site() const {
    constexpr size_t kDepth = 3;
    if (fault_.breaks_contract || fault_.stacks.empty() || fault_.stacks.front().title != "crashed")
      return "";
    // Frames that were inlined into one another share an address.
    std::vector<uint64_t> addresses;
    for (const Frame& frame : fault_.stacks.front().frames) {
      if (!is_system_module(frame) && (addresses.empty() || addresses.back() != frame.offset))
        addresses.push_back(frame.offset);
    }
    if (addresses.size() < kDepth) return "";
    return fmt::format("{:x}", std::accumulate(addresses.begin(), addresses.begin() + kDepth,
                                               hash_text(fault_.kind), hash_pair));
  }

  std::optional<Frame> frame_to_show() const {
    for (const Stack& stack : stacks_) {
      // A later call that trips over the culprit's mistake is not the place to look.
      const bool is_elsewhere =
          std::ranges::any_of(
              stack.frames,
              [&](const Frame& frame) { return api_.find_function(frame.symbol) != kNone; }) &&
          std::ranges::find(stack.frames, function_.name, &Frame::symbol) == stack.frames.end();
      const std::vector<Frame> own = places_.own_frames(stack);
      if (is_elsewhere || own.empty() || !places_.is_own_source(own.front())) continue;
      // A handler belongs in the export, wherever the exception comes from.
      return is_escape() ? own.back() : own.front();
    }
    return std::nullopt;
  }

  const Api& api_;
  Places places_;
  const Fault& fault_;
  const Function& function_;
  std::vector<Stack> stacks_;
};

}  // namespace

Observation diagnose(const Api& api, const std::string& library, const Fault& fault) {
  return Diagnoser(api, library, fault).observation();
}

std::string sign_of(const Observation& observation) {
  if (!observation.is_of_no_call()) return observation.key();
  return fmt::format("{}|{}|{}", observation.kind, observation.place, observation.inner);
}

std::string sign_with_rank(const Observation& observation) {
  const bool may_rise = observation.is_farfetched && !observation.out_of_memory;
  return sign_of(observation) + (may_rise ? "|extreme" : "");
}

}  // namespace bindsan
