#include <bindsan/testing.h>

#include "harness/scan/scan.h"
#include "regress/hosts/watched_run.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kParcel = BINDSAN_HOSTS "/libparcel.so";
constexpr const char* kParcelHost = BINDSAN_HOSTS "/parcel-host";
constexpr const char* kParcelProfile = BINDSAN_HOST_SOURCES "/parcel.toml";

Arguments parcel() { return {"--profile", kParcelProfile, "--lib", kParcel}; }

TEST(StructsByValue, ReachTheBindingUnchangedUnderWatch) {
  const WatchedRun run(parcel() + Arguments{"--leaks", "--record"}, {kParcelHost});
  EXPECT_EQ(run.output, "1239 129 1234 1 12 129 129 129 1234 19 1239 129 19 19 9 129 ");
  EXPECT_EQ(run.exit_code, 0) << run.errors;
}

TEST(StructsByValue, KeepTheirWideVectorsUnderWatch) {
  if (!__builtin_cpu_supports("avx")) GTEST_SKIP() << "this processor has no AVX";
  // With AVX-512, the C library's string functions would use registers that hold no argument.
  const WatchedRun run(parcel(),
                       {"env", "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512VL", kParcelHost, "wide"});
  EXPECT_EQ(run.output, "149 149 ");
  EXPECT_EQ(run.exit_code, 0) << run.errors;
}

TEST(StructsByValue, ArePassedByTheExecutorIfTheirFieldsTellHow) {
  const ProgramResult result = Binding({.library = kParcel, .profile = kParcelProfile}).run(R"(
      d = pc_depot_new()
      pc_small({a: 1, b: 2, c: 3}, d)
      pc_mixed({a: 1, b: 2}, d)
      pc_large(0, 0, 0, 0, 0, 0, 1, {a: 2, b: {a: 0, b: 0, c: 3}}, 4)
      pc_initialised({a: 1})
      pc_packed_pointer({a: 1, b: 2}))");
  ASSERT_THAT(result, Succeeds());
  std::vector<double> numbers;
  for (const CallResult& call : result.calls)
    numbers.insert(numbers.end(), call.numbers.begin(), call.numbers.end());
  EXPECT_THAT(numbers, ElementsAre(1239, 129, 1234, 1, 12));
}

TEST(StructsByValue, AreOtherwiseSkippedWithTheReason) {
  const Api api = scan_target({.library = kParcel, .profile = kParcelProfile}).model();
  const auto reason = [&](const char* name) {
    return api.functions.at(api.find_function(name)).skip_reason;
  };
  EXPECT_EQ(reason("pc_packed"),
            "'value' (Packed) is passed by value, and is packed, over-aligned or no plain struct");
  for (const char* name :
       {"pc_packed_tail", "pc_holds_packed", "pc_aligned", "pc_cache_line", "pc_aligned_field",
        "pc_derived", "pc_guarded", "pc_wide", "pc_packed_result", "pc_packed_callback"}) {
    EXPECT_THAT(reason(name), HasSubstr("is passed by value")) << name;
  }
  EXPECT_EQ(reason("pc_weight"), "'value' (Weight) cannot be passed as one integer");
}

}  // namespace
}  // namespace bindsan
