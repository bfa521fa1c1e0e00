#include "harness/worker/sanitizer_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr uintptr_t kNearNull = 0x10000;
constexpr size_t kNowhere = std::string_view::npos;

struct Meaning {
  std::string_view word;  // The start of the sanitizer's own name for it.
  const char* kind;
  const char* summary;
};

constexpr auto kMeanings = std::to_array<Meaning>({
    {"heap-use-after-free", kinds::kUseAfterFree, "uses memory after it was freed"},
    {"stack-use-after", kinds::kDanglingStackReference, "uses a local variable that is gone"},
    {"heap-buffer-overflow", kinds::kBufferOverflow, "goes outside a heap block"},
    {"stack-buffer", kinds::kBufferOverflow, "goes outside a local variable"},
    {"dynamic-stack-buffer", kinds::kBufferOverflow, "goes outside a local array"},
    {"global-buffer-overflow", kinds::kBufferOverflow, "goes outside a global variable"},
    {"negative-size-param", kinds::kBufferOverflow, "copies or fills a negative number of bytes"},
    {"double-free", kinds::kDoubleFree, "frees memory that is already free"},
    {"bad-free", kinds::kInvalidFree, "frees an address that is no allocation"},
    {"alloc-dealloc-mismatch", kinds::kAllocatorMismatch,
     "memory is released by the wrong allocator"},
    {"new-delete-type-mismatch", kinds::kAllocatorMismatch, "deletes an object as another type"},
    {"stack-overflow", kinds::kStackOverflow, "runs out of stack"},
    {"FPE", kinds::kArithmeticFault, "divides an integer by zero, or overflows in a division"},
    {"ABRT", kinds::kAbort, "aborts the process"},
    {"ILL", kinds::kUndefinedBehaviour, "reaches code that the compiler took for unreachable"},
    {"TRAP", kinds::kUndefinedBehaviour, "reaches code that the compiler took for unreachable"},
    {"memcpy-param-overlap", kinds::kUndefinedBehaviour, "calls memcpy on ranges that overlap"},
    {"data", kinds::kDataRace,
     "on the finalizer thread, it races with a call that uses other handles"},
    {"allocation-size-too-big", "", ""},
    {"out-of-memory", "", ""},
    {"calloc-overflow", "", ""},
});

std::string_view after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return at == kNowhere ? std::string_view() : text.substr(at + marker.size());
}

uint64_t leading_hexadecimal(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number, 16);
  return number;
}

// "#1 0x55d0 (/lib/a.so+0x12) (BuildId: 34)"
Frame parse_frame(std::string_view line) {
  const size_t plus = line.rfind("+0x");
  const size_t open = line.find("(/");
  if (plus == kNowhere || open > plus) return {};
  return {.module = std::string(line.substr(open + 1, plus - open - 1)),
          .offset = leading_hexadecimal(line.substr(plus + 3))};
}

// By the line before the stack. Null for a stack that says nothing about the fault.
const char* stack_title(std::string_view heading) {
  if (heading.starts_with("freed by")) return "freed";
  if (heading.find("allocated by") != kNowhere) return "allocated";
  if (heading.starts_with("Previous")) return "raced";
  if (heading.starts_with("Thread T") && heading.find("created by") != kNowhere) return "started";
  return nullptr;
}

std::vector<Stack> parse_stacks(std::string_view report) {
  std::vector<Stack> stacks;
  std::string_view heading;
  bool is_wanted = false;
  for (const std::string_view untrimmed : split(report, '\n')) {
    const std::string_view line = trim(untrimmed);
    if (!line.starts_with('#')) {
      heading = line;
      continue;
    }
    if (line.starts_with("#0 ")) {
      const char* title = stacks.empty() ? "crashed" : stack_title(heading);
      is_wanted = title != nullptr;
      if (is_wanted) stacks.push_back({.title = title});
    }
    if (is_wanted) stacks.back().frames.push_back(parse_frame(line));
  }
  return stacks;
}

void classify_access(std::string_view text, SanitizerReport& report) {
  const bool is_null = text.find("high value address") == kNowhere && report.address < kNearNull;
  report.fault.kind = is_null ? kinds::kNullDereference : kinds::kInvalidAccess;
  report.fault.summary =
      is_null ? "dereferences a null pointer" : "uses an address that is not valid";
}

// The .NET runtime says why it ends the process, and then aborts.
void classify_dotnet_abort(std::string_view last_words, Fault& fault) {
  if (const std::string_view thrown = first_line(after(last_words, "Unhandled exception. "));
      !thrown.empty()) {
    fault.summary =
        fmt::format("an exception in a callback or a finalizer ends the process: {}", thrown);
    fault.detail = thrown.substr(0, thrown.find(':'));
  }
  if (last_words.find("on a garbage collected delegate") != kNowhere) {
    fault.kind = kinds::kCollectedDelegate;
    fault.summary = "the library calls a delegate that has been collected";
  }
}

void classify(std::string_view last_words, std::string_view text, SanitizerReport& report) {
  const std::string_view word = after(after(text, "SUMMARY: "), "Sanitizer: ");
  const auto* const meaning =
      std::ranges::find_if(kMeanings, [&](const Meaning& m) { return word.starts_with(m.word); });
  if (meaning == kMeanings.end()) return classify_access(text, report);
  Fault& fault = report.fault;
  fault.kind = meaning->kind;
  fault.summary = meaning->summary;
  if (const std::string_view pair = after(first_line(text), "dealloc-mismatch "); !pair.empty()) {
    fault.summary += fmt::format(" {}", pair.substr(0, pair.find(" on 0x")));
  }
  if (fault.kind == kinds::kAbort) classify_dotnet_abort(last_words, fault);
  const std::string_view thrown = first_line(after(last_words, "terminate called "));
  if (fault.kind == kinds::kAbort && !thrown.empty()) {
    fault.summary += fmt::format(": std::terminate is called {}", thrown);
  }
}

}  // namespace

std::optional<SanitizerReport> parse_sanitizer_report(std::string_view log,
                                                      std::string_view last_words) {
  const size_t start =
      std::min({log.find("ERROR: AddressSanitizer"), log.find(": runtime error: "),
                log.find("WARNING: ThreadSanitizer"), log.find("ERROR: ThreadSanitizer")});
  if (log.find("AddressSanitizer: CHECK failed: asan_allocator") < start) {
    return SanitizerReport{
        .fault = {
            .kind = kinds::kHeapCorruption,
            .summary = "finds the heap damaged, by an unchecked write of this or an earlier call"}};
  }
  if (start == kNowhere) return std::nullopt;
  const std::string_view text = log.substr(start);
  SanitizerReport report{
      .fault = {.stacks = parse_stacks(text)},
      .address = leading_hexadecimal(after(first_line(text), " 0x")),
      .block = leading_hexadecimal(after(first_line(after(text, " bytes inside of ")), "[0x"))};
  const std::string_view heading = text.substr(0, text.find(" #0 "));
  report.fault.is_write = mentions_any(heading, {"WRITE of size", "by a WRITE"});
  if (text.starts_with(": runtime error: ")) {
    report.fault.kind = kinds::kUndefinedBehaviour;
    report.fault.summary = first_line(after(text, "error: "));
  } else {
    classify(last_words, text, report);
  }
  return report;
}

std::string parse_compute_sanitizer_report(std::string_view log) {
  const std::string_view report = after(log, "========= Invalid ");
  const std::string_view kernel = first_line(after(report, " at "));
  if (kernel.empty()) return "";
  return fmt::format("a kernel makes an invalid {} at {}", first_line(report), kernel);
}

}  // namespace bindsan
