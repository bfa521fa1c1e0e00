#include "harness/watch/preload/stack_walk.h"

#include <unwind.h>

#include "harness/api/raw_values.h"
#include "harness/watch/epilogue.h"
#include "harness/watch/preload/dotnet.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

// frameless_words() of the code at a return address.
size_t words_below_return(uintptr_t address) {
  constexpr int kWordBits = 8;
  static constinit std::array<std::atomic<uint64_t>, 1 << 15> known{};
  std::atomic<uint64_t>& slot = known[(address ^ (address >> 15)) % known.size()];
  uint64_t entry = slot.load(std::memory_order_relaxed);
  if (entry >> kWordBits != address) {
    std::array<uint8_t, 192> code{};
    const size_t size = copy_readable(load_pointer(&address), code.data(), code.size());
    entry = (address << kWordBits) | frameless_words(std::span(code).first(size));
    slot.store(entry, std::memory_order_relaxed);
  }
  return entry % (1 << kWordBits);
}

// An epilogue can be misread, and a counter taken for an address would make an origin of each call.
bool looks_like_code(uintptr_t word, uintptr_t code) {
  constexpr uintptr_t kReach = uintptr_t{1} << 32;
  return word - code + kReach < 2 * kReach && !this_thread.is_on_stack(word);
}

void add_frame(Journal::Origin& origin, uintptr_t address) {
  if (origin.depth < origin.return_addresses.size())
    origin.return_addresses[origin.depth++] = address;
  origin.hash = std::rotl(origin.hash, 7) + address;
}

}  // namespace

void walk_frames(const Registers& registers, Journal::Origin& origin) {
  // The agent describes a stack once, so all of it must tell origins apart, up to the test's frame.
  constexpr size_t kDeepestManaged = 96;
  const bool is_managed = dotnet_agent() != nullptr;
  const size_t deepest = is_managed ? kDeepestManaged : origin.return_addresses.size();
  size_t depth = 0;
  // Code without frame pointers leaves anything in that register. What is no code is dropped later.
  for (const auto* frame = &registers.frame_pointer; depth < deepest; ++depth) {
    add_frame(origin, frame[1]);
    const uintptr_t next = frame[0];
    if (next <= reinterpret_cast<uintptr_t>(frame) || next % sizeof next != 0 ||
        !this_thread.is_on_stack(next) || !this_thread.is_on_stack(next + sizeof next)) {
      break;
    }
    const auto* outer = reinterpret_cast<const uintptr_t*>(load_pointer(frame));
    // .NET gives a small optimised method no frame pointer, which would hide its caller's line.
    for (const uintptr_t* slot = frame + 1; is_managed;) {
      const size_t words = words_below_return(*slot);
      const uintptr_t* above = slot + words + 1;
      if (words == 0 || above >= outer || !looks_like_code(*above, *slot)) break;
      slot = above;
      add_frame(origin, *slot);
    }
    frame = outer;
  }
}

std::vector<uintptr_t> unwind(uintptr_t first) {
  constexpr size_t kDeepest = 48;
  constexpr int kFramePointerRegister = 6;
  struct Walk {
    uintptr_t first;
    std::vector<uintptr_t> addresses;
    uintptr_t frame = 0;
  } walk{.first = first};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        auto& [start, addresses, frame] = *static_cast<Walk*>(state);
        const uintptr_t address = _Unwind_GetIP(context);
        if (addresses.empty() && start != 0 && address != start) return _URC_NO_REASON;
        frame = address != 0 ? _Unwind_GetGR(context, kFramePointerRegister) : 0;
        if (address != 0) addresses.push_back(address);
        return addresses.size() < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  for (std::array<uintptr_t, 2> words{}; walk.frame != 0 && walk.addresses.size() < kDeepest;) {
    if (copy_readable(load_pointer(&walk.frame), words.data(), sizeof words) != sizeof words) break;
    walk.addresses.push_back(words[1]);
    walk.frame = words[0] > walk.frame ? words[0] : 0;
  }
  return std::move(walk.addresses);
}

void unwind_frames(const Registers& registers, Journal::Origin& origin) {
  for (const uintptr_t address : unwind(registers.return_address)) {
    if (origin.depth < origin.return_addresses.size()) add_frame(origin, address);
  }
}

}  // namespace bindsan::watch
