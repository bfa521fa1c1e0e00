// The plug-in is built for the libtorch that will load.
#include <fmt/format.h>

#include "regress/operators/fixture.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class OtherLibtorch : public Operators {
 protected:
  // All that bindsan asks of one before it needs the headers.
  Arguments version_with_no_headers(int minor) const {
    const Arguments built = built_target(
        "",
        fmt::format("extern \"C\" long aoti_torch_abi_version() {{ return 2L << 56 | {}L << 48; }}",
                    minor),
        {});
    const fs::path library = folder.path() / "native/libtorch_cpu.so";
    fs::create_directory(library.parent_path());
    fs::rename(built.back(), library);
    return {"--lib", library};
  }

  fs::path headers_of(int minor) const {
    const std::string name = fmt::format("headers {}", minor);
    saved((name + "/torch/headeronly/version.h").c_str(),
          fmt::format("#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR {}\n", minor));
    return folder.path() / name;
  }
};

TEST_F(OtherLibtorch, WithNoHeadersItSaysWhichToGiveAndTakesNoOthers) {
  const CommandResult scan =
      bindsan(Arguments{"scan", "-I", headers_of(98)} + version_with_no_headers(99));
  EXPECT_EQ(scan.exit_code, 2);
  EXPECT_THAT(scan.errors, AllOf(HasSubstr("libtorch 2.99"), HasSubstr("Give -I FOLDER"),
                                 HasSubstr("torch==2.99.*"), Not(HasSubstr("building"))));
}

// BINDSAN_OTHER_LIBTORCH names the libtorch_cpu.so of a later version, with its headers.
TEST_F(OtherLibtorch, ItsPluginIsBuiltOnce) {
  const std::string libtorch = setting("BINDSAN_OTHER_LIBTORCH");
  if (libtorch.empty()) GTEST_SKIP() << "BINDSAN_OTHER_LIBTORCH is not set";
  const Arguments options = {"--lib", libtorch, "--only", "aten::addmm", "--jobs", "1"};
  const CommandResult first = fuzz(options);
  ASSERT_LT(first.exit_code, 2) << first.errors;
  EXPECT_EQ(report()["stats"]["functions_ok"], 1);
  EXPECT_THAT(fuzz(options).errors, Not(HasSubstr("building")));
}

}  // namespace
}  // namespace bindsan
