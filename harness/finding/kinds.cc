#include "harness/finding/kinds.h"

#include <algorithm>
#include <array>

namespace bindsan {
namespace {

using enum Family;
using enum Severity;
using namespace kinds;

constexpr std::string_view kRefuse = "Refuse the argument with an error.";
constexpr std::string_view kNewHandle = "Make a new handle on every path.";
constexpr std::string_view kOneOwner = "Give the memory one owner.";
constexpr std::string_view kHoldInOwner =
    "Hold what is allocated in an owner until it is handed over.";
constexpr std::string_view kWrapDeleter = "Wrap the deleter in one owner before anything can fail.";
constexpr std::string_view kMatchHeader = "Make the host's declaration match the header.";
constexpr std::string_view kRebuild = "Build the binding against the runtime that loads with it.";
constexpr std::string_view kOwnedOnly = "Release only the handles that the host owns.";

constexpr auto kKinds = std::to_array<KindTraits>({
    {kDoubleOwnership, WrongHandover, High, kNewHandle},
    {kBorrowedHandle, WrongHandover, High, kNewHandle},
    {kKeptArgument, None, High, "Copy the argument, or take a deleter."},
    {kUseAfterFree, DeadObject, High,
     "Share ownership with what you keep, and return no pointer into a temporary."},
    {kDanglingStackReference, DeadObject, High,
     "Return by value, and keep what a view shows alive."},
    {kDoubleFree, DeadObject, High, kOneOwner},
    {kInvalidFree, None, High, kOneOwner},
    {kAllocatorMismatch, None, High, "Release memory with the allocator that made it."},
    {kDeleterRepeated, None, High, kWrapDeleter},
    {kLateCallback, None, High, "Tie the callback's life to its last user."},
    {kCorruptTensor, Corruption, High, "Check bytes, not elements, and pass the real dtype."},
    {kDataRace, None, High, "Lock what handles share."},
    {kDeviceFault, None, High, "Check the index in the kernel's last block."},
    {kHeapCorruption, None, High,
     "Build the library with AddressSanitizer, which stops the write itself."},
    {kBufferOverflow, StrayAccess, Medium,
     "Check the index, and size the buffer by the same dtype that fills it."},
    {kInvalidAccess, StrayAccess, Medium, "Check indices, and the type and state of each handle."},
    {kCorruptTensorOnError, Corruption, Medium, "Change sizes only once the storage has grown."},
    {kUndeclaredWrite, None, Medium, "Work on a copy, or mark the argument as Tensor(a!)."},
    {kUndeclaredAlias, None, Medium, "Return a copy, or mark both sides as Tensor(a)."},
    {kStrideDependence, None, Medium, "Follow the strides, or call contiguous() first."},
    {kChangedResult, None, Medium, "Restore the old result, or accept the finding if it is meant."},
    {kUninitialisedRead, None, Medium, "Write all of the memory before any of it is read."},
    {kUnwrittenOutput, None, Medium, "Write every output on every path."},
    {kNullDereference, StrayAccess, Medium, "Check for absent parameters and undefined tensors."},
    {kDevicePointerOnHost, None, Medium, "Copy the tensor to the CPU first."},
    {kUndefinedBehaviour, None, Medium, "Return a value on every path, and check the operands."},
    {kGarbageLength, None, Medium, kRebuild},
    {kExceptionEscape, None, Medium, "Put the whole body inside one catch (...)."},
    {kUncheckedError, None, Medium, "Ask for the error after the call, and throw it."},
    {kSharedErrorState, None, Medium, "Make the error thread_local."},
    {kClosedDescriptor, None, Medium, "Close only what you opened."},
    {kArithmeticFault, None, Medium, kRefuse},
    {kStackOverflow, None, Medium, kRefuse},
    {kAbort, Abort, Medium, kRefuse},
    {kExit, None, Medium, kRefuse},
    {kLeak, Leak, Medium, kHoldInOwner},
    {kLeakOnError, Leak, Medium, kHoldInOwner},
    {kDeleterMissed, None, Medium, kWrapDeleter},
    {kHang, Excess, Medium,
     "Refuse the argument with an error. If it is only slow, raise --timeout."},
    {kMemoryExhaustion, Excess, Medium,
     "Refuse the argument with an error. If it needs that much, raise --memory."},

    {kDoubleRelease, None, High, "Clear the handle when it is released, and release it once."},
    {kUseAfterRelease, None, High, "Keep the handle's owner alive until its last use."},
    {kReleaseDuringCall, None, High, "Keep the handle's owner alive until the call returns."},
    {kUnpinnedArray, None, High, "Pin the array with a GCHandle until the binding lets it go."},
    {kCollectedDelegate, None, High, "Keep the delegate in a field while the binding may call it."},
    {kStackRelease, None, High, kOwnedOnly},
    {kBorrowedRelease, None, High, kOwnedOnly},
    {kParentReleasedFirst, None, High, "Let the handle keep its parent alive."},
    {kWrongHandleType, None, High, "Pass a handle of the type that the header declares."},
    {kGarbagePointer, None, High, "Initialise every field of the struct."},
    {kHandleLeak, None, Medium, "Release the handle when it is no longer needed."},

    {kAbiMismatch, None, High, kRebuild},
    {kVersionMismatch, None, High, kRebuild},
    {kOwnershipMismatch, None, High, "Declare it as a pointer, and copy the text from that."},
    {kArityMismatch, None, High, kMatchHeader},
    {kWidthMismatch, None, High, kMatchHeader},
    {kReturnTypeMismatch, None, Medium, kMatchHeader},
    {kBoolSizeMismatch, None, Medium, "Marshal the bool with the size that the header gives it."},
    {kMissingSymbol, None, Medium, "Export the function, or remove the host's declaration."},
    {kNotExported, None, Medium, "Export the function, or remove its declaration."},
});

}  // namespace

std::span<const KindTraits> all_kinds() { return kKinds; }

size_t order_of(std::string_view kind) {
  return std::ranges::find(kKinds, kind, &KindTraits::name) - kKinds.begin();
}

const KindTraits& traits_of(std::string_view kind) {
  static constexpr KindTraits kUnknown;
  const size_t index = order_of(kind);
  return index < kKinds.size() ? kKinds[index] : kUnknown;
}

}  // namespace bindsan
