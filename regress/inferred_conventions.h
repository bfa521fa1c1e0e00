// A fixture for libraries that are fuzzed with no profile.
#pragma once

#include "regress/command_line.h"

namespace bindsan {

class InferredConventions : public CommandLine {
 protected:
  Arguments build(const std::string& declarations, const std::string& definitions) const {
    const std::string header =
        "#include <stddef.h>\n#include <stdint.h>\nextern \"C\" {\n" + declarations + "\n}\n";
    return built_target(header,
                        "#include <cstdlib>\n#include <cstring>\n#include <list>\n" + header +
                            "extern \"C\" {\n" + definitions + "\n}\n",
                        kFuzzingFlags);
  }

  CommandResult fuzz_alone(const Arguments& target) const {
    return fuzz(target + Arguments{"--jobs", "1"}, "2000");
  }

  // `counts` is as the summary has them.
  void expect_clean(const Arguments& target, const std::string& counts) const {
    const CommandResult result = fuzz_alone(target);
    EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
    EXPECT_THAT(findings(), testing::IsEmpty());
    EXPECT_THAT(report()["questions"], testing::IsEmpty());
    EXPECT_THAT(result.output, testing::HasSubstr(counts));
  }

  // The library has one bug, which the reproducer must show by itself.
  void expect_reproducer(const Arguments& target, const std::string& finding) const {
    fuzz_alone(target);
    ASSERT_THAT(findings(), testing::ElementsAre(finding));
    const fs::path source = out / report()["findings"][0].value("reproducer", "");
    const fs::path program = folder.path() / "reproducer";
    const CommandResult built = run_command(
        {toolchain_folder() / "bin/clang++", "-std=c++20", "-Wall", "-Werror", "-fsanitize=address",
         "-I", folder.path(), source, folder.path() / "libmine.so", "-o", program});
    ASSERT_EQ(built.exit_code, 0) << built.errors << read_file(source);
    EXPECT_THAT(run_command({program}).errors, testing::HasSubstr("AddressSanitizer"));
  }
};

}  // namespace bindsan
