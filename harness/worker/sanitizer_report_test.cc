#include "harness/worker/sanitizer_report.h"

#include <gtest/gtest.h>

namespace bindsan {
namespace {

TEST(SanitizerReport, ReadsEachStackOfAUseAfterFree) {
  const auto report = parse_sanitizer_report(R"(the library's own output
==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x7b10 at pc 0x7f1 bp 0x2 sp 0x3
READ of size 8 at 0x7b10 thread T1
    #0 0x7f1  (/a folder (x86)/libb.so+0x12a) (BuildId: 9f)
    #1 0x7f2  (<unknown module>)

0x7b10 is located 0 bytes inside of 8-byte region
freed by thread T0 here:
    #0 0x551  (/w/bindsan-worker+0x1)
previously allocated by thread T0 here:
    #0 0x552  (/w/bindsan-worker+0x2)
Thread T1 created by T0 here:
    #0 0x553  (/w/bindsan-worker+0x3)
SUMMARY: AddressSanitizer: heap-use-after-free (/a folder (x86)/libb.so+0x12a))")
                          .value();
  EXPECT_EQ(report.fault.kind, "use-after-free");
  EXPECT_EQ(report.address, 0x7b10);
  ASSERT_EQ(report.fault.stacks.size(), 4);
  EXPECT_EQ(report.fault.stacks[0].frames.at(0).module, "/a folder (x86)/libb.so");
  EXPECT_EQ(report.fault.stacks[0].frames.at(0).offset, 0x12a);
  EXPECT_EQ(report.fault.stacks[1].title, "freed");
  EXPECT_EQ(report.fault.stacks[2].title, "allocated");
  EXPECT_EQ(report.fault.stacks[3].title, "started");
  EXPECT_FALSE(report.fault.is_write);
}

std::string kind_of(const std::string& text) {
  return parse_sanitizer_report(text).value().fault.kind;
}

TEST(SanitizerReport, TellsNullFromWild) {
  const auto segv = [](const std::string& rest) {
    return kind_of("ERROR: AddressSanitizer: SEGV on unknown address " + rest +
                   "\nSUMMARY: AddressSanitizer: SEGV");
  };
  EXPECT_EQ(segv("0x000000000018 (pc 0x7f)"), "null-dereference");
  EXPECT_EQ(segv("0x7f0000000018 (pc 0x7f)"), "invalid-access");
  EXPECT_EQ(segv("(pc 0x7f)\nHint: this fault was caused by a dereference of a high value address"),
            "invalid-access");
}

TEST(SanitizerReport, RunningOutOfMemoryIsNoFault) {
  EXPECT_EQ(kind_of("ERROR: AddressSanitizer: requested size 0xff\nSUMMARY: AddressSanitizer: "
                    "allocation-size-too-big"),
            "");
  EXPECT_FALSE(
      parse_sanitizer_report("==1==WARNING: AddressSanitizer failed to allocate 0xff bytes"));
}

TEST(SanitizerReport, ReadsComputeSanitizer) {
  EXPECT_EQ(parse_compute_sanitizer_report(
                "========= COMPUTE-SANITIZER\n"
                "========= Invalid __global__ read of size 4 bytes\n=========     at scale()+0x90 "
                "in k.cu:8\n=========     by thread (3,0,0)\n"),
            "a kernel makes an invalid __global__ read of size 4 bytes at scale()+0x90 in k.cu:8");
  EXPECT_EQ(parse_compute_sanitizer_report("========= Invalid __global__ re"), "");
}

TEST(SanitizerReport, ReadsUndefinedBehaviour) {
  const Fault fault =
      parse_sanitizer_report(
          "b.cc:3:9: runtime error: signed integer overflow\n    #0 0x1  (/libb.so+0x9)\n")
          .value()
          .fault;
  EXPECT_EQ(fault.kind, "undefined-behaviour");
  EXPECT_EQ(fault.summary, "signed integer overflow");
  EXPECT_EQ(fault.stacks.at(0).frames.at(0).offset, 9);
}

}  // namespace
}  // namespace bindsan
