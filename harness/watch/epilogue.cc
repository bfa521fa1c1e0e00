#include "harness/watch/epilogue.h"

#include <algorithm>
#include <initializer_list>

namespace bindsan::watch {
namespace {

bool take(std::span<const uint8_t>& code, std::initializer_list<uint8_t> bytes) {
  if (code.size() < bytes.size() || !std::ranges::equal(code.first(bytes.size()), bytes))
    return false;
  code = code.subspan(bytes.size());
  return true;
}

// pop rbx, or r12 to r15.
bool take_pop(std::span<const uint8_t>& code) {
  return take(code, {0x5b}) || take(code, {0x41, 0x5c}) || take(code, {0x41, 0x5d}) ||
         take(code, {0x41, 0x5e}) || take(code, {0x41, 0x5f});
}

// ret, or the jump of a tail call.
bool take_exit(std::span<const uint8_t>& code) {
  return take(code, {0xc3}) || take(code, {0xff, 0x25}) || take(code, {0x48, 0xff, 0xe0}) ||
         take(code, {0x48, 0xff, 0x60}) || take(code, {0x48, 0xff, 0x20});
}

}  // namespace

uint8_t frameless_words(std::span<const uint8_t> code) {
  for (; !code.empty(); code = code.subspan(1)) {
    std::span<const uint8_t> rest = code;
    uint8_t words = 0;
    // add rsp, BYTES
    if (rest.size() > 3 && take(rest, {0x48, 0x83, 0xc4})) {
      words = rest.front() / sizeof(uint64_t);
      rest = rest.subspan(1);
    }
    while (take_pop(rest)) ++words;
    const bool pops_frame_pointer = take(rest, {0x5d});
    // A function that calls has aligned the stack, so an even number is some other instruction.
    if (take_exit(rest) && (pops_frame_pointer || words % 2 == 1))
      return pops_frame_pointer ? 0 : words;
  }
  return 0;
}

}  // namespace bindsan::watch
