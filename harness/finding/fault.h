// What went wrong in one run of a program. docs/findings.md explains each kind.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/api/model.h"

namespace bindsan {

// These strings are part of finding ids, and so never change.
namespace kinds {
constexpr const char* kAbort = "abort";
constexpr const char* kAllocatorMismatch = "allocator-mismatch";
constexpr const char* kArithmeticFault = "arithmetic-fault";
constexpr const char* kBorrowedHandle = "borrowed-handle";
constexpr const char* kBufferOverflow = "buffer-overflow";
constexpr const char* kClosedDescriptor = "closed-descriptor";
constexpr const char* kCorruptTensor = "corrupt-tensor";
constexpr const char* kCorruptTensorOnError = "corrupt-tensor-on-error";
constexpr const char* kDanglingStackReference = "dangling-stack-reference";
constexpr const char* kDataRace = "data-race";
constexpr const char* kDeleterMissed = "deleter-missed";
constexpr const char* kDeleterRepeated = "deleter-repeated";
constexpr const char* kDeviceFault = "device-fault";
constexpr const char* kDevicePointerOnHost = "device-pointer-on-host";
constexpr const char* kDoubleFree = "double-free";
constexpr const char* kDoubleOwnership = "double-ownership";
constexpr const char* kExceptionEscape = "exception-escape";
constexpr const char* kExit = "exit";
constexpr const char* kGarbageLength = "garbage-length";
constexpr const char* kHang = "hang";
constexpr const char* kInvalidAccess = "invalid-access";
constexpr const char* kInvalidFree = "invalid-free";
constexpr const char* kKeptArgument = "kept-argument";
constexpr const char* kLateCallback = "late-callback";
constexpr const char* kLeak = "leak";
constexpr const char* kLeakOnError = "leak-on-error";
constexpr const char* kMemoryExhaustion = "memory-exhaustion";
constexpr const char* kNullDereference = "null-dereference";
constexpr const char* kSharedErrorState = "shared-error-state";
constexpr const char* kStackOverflow = "stack-overflow";
constexpr const char* kUndefinedBehaviour = "undefined-behaviour";
constexpr const char* kUnwrittenOutput = "unwritten-output";
constexpr const char* kUseAfterFree = "use-after-free";
}  // namespace kinds

// Which of these an access out of bounds becomes depends on what happens to lie there.
inline bool is_stray_access(std::string_view kind) {
  return kind == kinds::kBufferOverflow || kind == kinds::kInvalidAccess ||
         kind == kinds::kNullDereference;
}

inline bool is_corruption(std::string_view kind) { return kind.starts_with(kinds::kCorruptTensor); }

inline bool is_leak(std::string_view kind) { return kind.starts_with(kinds::kLeak); }

// Past this, a process is stopped.
constexpr size_t kMostMebibytes = 1024;

// The supervisor has stopped the call, wherever it happened to be.
inline bool is_excess(std::string_view kind) {
  return kind == kinds::kHang || kind == kinds::kMemoryExhaustion;
}

struct Frame {
  std::string module;
  uint64_t offset = 0;
  // Known after symbolising, if at all.
  std::string symbol;
  std::string file;
  uint32_t line = 0;
};

struct Stack {
  std::string title;  // What happened there: "crashed", "thrown", "freed", "allocated".
  std::vector<Frame> frames;
  std::string thread;  // Only for the stacks of a watched host.
};

// Whose memory a bad access or a leak was in.
enum class Memory : uint8_t { Other, Argument, Tensor, Device };

struct Fault {
  std::string kind;
  int function = kNone;  // The one at fault, which need not be the one that was running.
  std::string summary;
  std::vector<Stack> stacks;
  int call = kNone;  // The index of the running call; kNone during the releases at the end.
  bool out_of_memory = false;  // An allocation of that call had failed.
  // The host's memory or callback was mistreated, which the runtime cannot be blamed for.
  bool breaks_contract = false;
  Memory memory = Memory::Other;
};

}  // namespace bindsan
