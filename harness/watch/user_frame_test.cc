#include "harness/watch/user_frame.h"

#include <gtest/gtest.h>

namespace bindsan::watch {
namespace {

Frame at(const char* module, const char* symbol, const char* file = "") {
  return {.module = module, .symbol = symbol, .file = file, .line = *file == '\0' ? 0U : 1U};
}

std::string user_of(const std::vector<Frame>& frames) {
  const std::vector<HandleType> handles = {{.name = "torch_tensor_t"}};
  return UserFrames("/lib/libftorch.so", handles).find(frames).symbol;
}

TEST(UserFrames, SkipAPackageWithOrWithoutLines) {
  EXPECT_EQ(
      user_of({at("Lib", "Ops::Add"), at("System", "List::ForEach"), at("App", "A::Run", "a.cs")}),
      "A::Run");
  EXPECT_EQ(user_of({at("Lib", "Ops::Add", "ops.cs"), at("App", "MyTensor::Run", "a.cs"),
                     at("App", "A::Main", "a.cs")}),
            "MyTensor::Run");
  EXPECT_EQ(user_of({at("app", "tch::ops::add", "ops.rs"),
                     at("app", "<tch::Tensor as core::ops::Add>::add", "ops.rs"),
                     at("app", "core::iter::map", "/rustc/1/map.rs"),
                     at("app", "app::train", "main.rs")}),
            "app::train");
}

TEST(UserFrames, SkipAScopeThatIsNamedAfterTheLibraryOrAHandle) {
  EXPECT_EQ(user_of({at("app", "__ftorch_model_MOD_load", "m.f90"),
                     at("app", "__net_MOD_init", "n.f90")}),
            "__net_MOD_init");
  EXPECT_EQ(user_of({at("a.py", "Tensor.ones", "a.py"), at("a.py", "train", "a.py")}), "train");
}

TEST(UserFrames, TakeADirectCallerThatIsNoWrapper) {
  EXPECT_EQ(user_of({at("App", "Trainer::Step", "t.cs"), at("App", "Program::Main", "p.cs")}),
            "Trainer::Step");
  EXPECT_EQ(user_of({at("App", "Tensor::Finalize", "t.cs"), at("System", "GC::Run")}),
            "Tensor::Finalize");
}

}  // namespace
}  // namespace bindsan::watch
