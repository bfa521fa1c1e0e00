// Every kind of finding, of every command, with its traits.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace bindsan {

// These strings are part of finding ids, and so never change.
namespace kinds {
// Of `fuzz` and `replay`; see docs/findings.md.
constexpr const char* kAbort = "abort";
constexpr const char* kAllocatorMismatch = "allocator-mismatch";
constexpr const char* kArithmeticFault = "arithmetic-fault";
constexpr const char* kBorrowedHandle = "borrowed-handle";
constexpr const char* kBufferOverflow = "buffer-overflow";
constexpr const char* kChangedResult = "changed-result";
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
constexpr const char* kHeapCorruption = "heap-corruption";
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
constexpr const char* kStrideDependence = "stride-dependence";
constexpr const char* kUncheckedError = "unchecked-error";
constexpr const char* kUndeclaredAlias = "undeclared-alias";
constexpr const char* kUndeclaredWrite = "undeclared-write";
constexpr const char* kUndefinedBehaviour = "undefined-behaviour";
constexpr const char* kUninitialisedRead = "uninitialised-read";
constexpr const char* kUnwrittenOutput = "unwritten-output";
constexpr const char* kUseAfterFree = "use-after-free";
// No finding, and so not in the table.
constexpr const char* kRefusal = "refusal";
// Of `check`; see docs/check.md.
constexpr const char* kAbiMismatch = "abi-mismatch";
constexpr const char* kArityMismatch = "arity-mismatch";
constexpr const char* kBoolSizeMismatch = "bool-size-mismatch";
constexpr const char* kMissingSymbol = "missing-symbol";
constexpr const char* kNotExported = "not-exported";
constexpr const char* kOwnershipMismatch = "ownership-mismatch";
constexpr const char* kReturnTypeMismatch = "return-type-mismatch";
constexpr const char* kVersionMismatch = "version-mismatch";
constexpr const char* kWidthMismatch = "width-mismatch";
// Of `watch`; see docs/watch.md.
constexpr const char* kBorrowedRelease = "borrowed-release";
constexpr const char* kCollectedDelegate = "collected-delegate";
constexpr const char* kDoubleRelease = "double-release";
constexpr const char* kGarbagePointer = "garbage-pointer";
constexpr const char* kHandleLeak = "handle-leak";
constexpr const char* kParentReleasedFirst = "parent-released-first";
constexpr const char* kReleaseDuringCall = "release-during-call";
constexpr const char* kStackRelease = "stack-release";
constexpr const char* kUnpinnedArray = "unpinned-array";
constexpr const char* kUseAfterRelease = "use-after-release";
constexpr const char* kWrongHandleType = "wrong-handle-type";
}  // namespace kinds

enum class Severity : uint8_t { High, Medium, Low };

// Kinds that one mistake may show as, depending on its arguments or on luck.
enum class Family : uint8_t {
  None,
  StrayAccess,  // Which one it is depends on what happens to lie at the address.
  DeadObject,
  Abort,  // Also what glibc makes of a damaged heap.
  WrongHandover,
  Corruption,
  Leak,
  Excess,  // The supervisor has stopped the call, wherever it happened to be.
};

struct KindTraits {
  std::string_view name;
  Family family = Family::None;
  Severity severity = Severity::Medium;  // With ordinary arguments, and for a read.
  std::string_view fix;
};

// Causes come before their symptoms, and worse before better.
std::span<const KindTraits> all_kinds();

// A kind of a later release, read from a file, has the default traits.
const KindTraits& traits_of(std::string_view kind);

// Its place in all_kinds().
size_t order_of(std::string_view kind);

inline Family family_of(std::string_view kind) { return traits_of(kind).family; }
inline bool is_stray_access(std::string_view kind) {
  return family_of(kind) == Family::StrayAccess;
}
inline bool is_corruption(std::string_view kind) { return family_of(kind) == Family::Corruption; }
inline bool is_leak(std::string_view kind) { return family_of(kind) == Family::Leak; }
inline bool is_excess(std::string_view kind) { return family_of(kind) == Family::Excess; }

// One mistake with memory shows as any of these, by the luck of the heap.
inline bool is_memory_error(std::string_view kind) {
  const Family family = family_of(kind);
  return family == Family::StrayAccess || family == Family::DeadObject || family == Family::Abort;
}

// These show only when a program is run again and again.
inline bool needs_leak_probe(std::string_view kind) {
  return is_leak(kind) || kind == kinds::kDeleterMissed;
}

// These show only when two runs are compared.
inline bool is_difference(std::string_view kind) {
  return kind == kinds::kChangedResult || kind == kinds::kUninitialisedRead;
}

}  // namespace bindsan
