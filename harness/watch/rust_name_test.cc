#include "harness/watch/rust_name.h"

#include <gtest/gtest.h>

namespace bindsan::watch {
namespace {

TEST(RustName, DropsTheHashAndTheEscapes) {
  EXPECT_EQ(rust_name("app::main::h086b0cfd890a8ea9"), "app::main");
  EXPECT_EQ(
      rust_name("_$LT$app..Tensor$u20$as$u20$core..ops..drop..Drop$GT$::drop::h0bbdcf9aee100b2b"),
      "app::Tensor::drop");
  EXPECT_EQ(rust_name("app::run::_$u7b$$u7b$closure$u7d$$u7d$::ha86af84d9cc65291"),
            "app::run::{{closure}}");
}

TEST(RustName, LeavesOtherNamesAlone) {
  EXPECT_EQ(rust_name("app::handle_everything"), "app::handle_everything");
}

}  // namespace
}  // namespace bindsan::watch
