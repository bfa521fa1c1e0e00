#include "harness/watch/epilogue.h"

#include <gtest/gtest.h>

#include <vector>

namespace bindsan::watch {
namespace {

int words(const std::vector<uint8_t>& code) { return frameless_words(code); }

TEST(Epilogue, CountsTheFrameAndThePushedRegisters) {
  // inc eax; add rsp, 8; ret
  EXPECT_EQ(words({0xff, 0xc0, 0x48, 0x83, 0xc4, 0x08, 0xc3}), 1);
  // add rsp, 24; pop rbx; pop r15; jmp [rip]
  EXPECT_EQ(words({0x48, 0x83, 0xc4, 0x18, 0x5b, 0x41, 0x5f, 0xff, 0x25}), 5);
}

TEST(Epilogue, StopsAtOneThatRestoresTheFramePointer) {
  // add rsp, 8; pop rbx; pop rbp; ret; and the next function's pop rbx; ret
  EXPECT_EQ(words({0x48, 0x83, 0xc4, 0x08, 0x5b, 0x5d, 0xc3, 0x5b, 0xc3}), 0);
}

TEST(Epilogue, TakesNoOperandForAReturn) {
  // mov rax, rbx; pop rbx; ret
  EXPECT_EQ(words({0x48, 0x8b, 0xc3, 0x5b, 0xc3}), 1);
  EXPECT_EQ(words({0x48, 0x83, 0xc4}), 0);
}

}  // namespace
}  // namespace bindsan::watch
