#include "harness/watch/perf_map.h"

#include <gtest/gtest.h>

#include "harness/support/text.h"

namespace bindsan::watch {
namespace {

constexpr std::string_view kMap =
    "0x1000 20 instance void [App] Shop.Cart::Dispose(bool)[QuickJitted]\n"
    "1020 10 class [Lib]Item [App] Shop.List`1[System.__Canon]::<Add>b__0(int32)[Tier1]\n"
    "2000 a py::close:/srv/my app.py\n"
    "3000";

// As a report shows it.
std::string name_at(uintptr_t address) {
  const std::optional<Frame> frame = PerfMap(kMap).find(address);
  return frame ? short_symbol(frame->symbol) + " in " + frame->module : "nothing";
}

TEST(PerfMap, NamesMethodsWithoutTheirSignatures) {
  EXPECT_EQ(name_at(0x101f), "Shop.Cart::Dispose in App");
  EXPECT_EQ(name_at(0x1020), "Shop.List`1::[Add]b__0 in App");
  EXPECT_EQ(name_at(0x2009), "py::close:/srv/my_app.py in jit");
}

TEST(PerfMap, KnowsNothingBetweenMethodsOrOfALineCutShort) {
  for (const uintptr_t address : {0xfff, 0x1030, 0x200a, 0x3000})
    EXPECT_EQ(name_at(address), "nothing");
}

}  // namespace
}  // namespace bindsan::watch
