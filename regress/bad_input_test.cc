// Bad input exits with 2 and names the file and the cause. Untidy input is not bad.
#include <regex>

#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::HasSubstr;

class BadInput : public CommandLine {
 protected:
  static void expect_refusal(const CommandResult& result, const std::vector<std::string>& parts) {
    EXPECT_EQ(result.exit_code, 2) << parts.front();
    for (const std::string& part : parts) EXPECT_THAT(result.errors, HasSubstr(part));
  }

  CommandResult fuzz_header(const char* name, std::string_view text) const {
    return fuzz({"--header", saved(name, text), "--lib", library});
  }

  CommandResult fuzz_profile(std::string_view text) const {
    return fuzz(correct + Arguments{"--profile", saved("my.toml", text)});
  }

  CommandResult replay(std::string_view text) const {
    return bindsan(Arguments{"replay", "--out", out, saved("my.bsan", text)} + correct);
  }

  CommandResult fuzz_source(const std::string& source, const Arguments& flags = {}) const {
    return fuzz(built_target("extern \"C\" int f(int);", "extern \"C\" {" + source + "}", flags));
  }

  static std::string repeated(std::string_view text, size_t count) {
    std::string result;
    while (count-- > 0) result += text;
    return result;
  }

  const std::string header = binding_header("status");
  const std::string library = variant_library("status", "correct");
  const Arguments correct = target("status", "correct");
};

TEST_F(BadInput, Header) {
  expect_refusal(fuzz({"--header", "absent.h", "--lib", library}), {"absent.h: cannot open"});
  expect_refusal(fuzz({"--header", folder.path(), "--lib", library}), {"holds no header"});
  expect_refusal(fuzz_header("empty.h", ""), {"empty.h: declares no functions"});
  expect_refusal(fuzz_header("broken.h", "\nint f(;"), {"broken.h:2:", "expected"});
  expect_refusal(fuzz_header("lacking.h", "#include \"gone.h\""),
                 {"lacking.h:1:", "'gone.h' file not found", "-I"});
  expect_refusal(fuzz({"--header", library, "--lib", library}), {"libstatus-correct.so"});
}

TEST_F(BadInput, Library) {
  expect_refusal(fuzz({"--header", header}), {"--lib"});
  expect_refusal(fuzz({"--header", header, "--lib", header}), {"status.h: not a shared library"});
  expect_refusal(
      fuzz({"--header", header, "--lib", saved("cut.so", read_file(library).substr(0, 5000))}),
      {"cut.so: not a shared library"});
  expect_refusal(fuzz({"--header", binding_header("outerror"), "--lib", library}),
                 {"libstatus-correct.so: exports none of the functions", "outerror.h"});
  expect_refusal(fuzz(target("specimen", "other_abi")), {"other_abi.so", "C++ ABI"});
  expect_refusal(fuzz_source("int g(); int f(int x) { return g(); }"),
                 {"libmine.so", "undefined symbol: g"});
}

TEST_F(BadInput, LibraryWithAnotherSanitizerRuntime) {
  constexpr const char* kSource = "int f(int x) { return x; }";
  expect_refusal(fuzz_source(kSource, {"-fsanitize=memory"}), {"libmine.so", "MemorySanitizer"});
  expect_refusal(fuzz_source(kSource, {"-fsanitize=address", "-shared-libsan"}),
                 {"libmine.so", "links a sanitizer runtime of its own"});
}

TEST_F(BadInput, Profile) {
  expect_refusal(fuzz_profile("\nrules = [{ fuction = 'f' }]"),
                 {"my.toml:2:", "did you mean function?"});
  expect_refusal(fuzz_profile("\n\nrules = ["), {"my.toml:3:"});
  expect_refusal(fuzz_profile("rules = [}"), {"my.toml:1:"});
  expect_refusal(fuzz_profile("r\xC3\xA8gles = []"), {"my.toml:1:"});
  expect_refusal(fuzz_profile("rules = [{ skip = 'no' }]"), {"none of its functions"});
}

TEST_F(BadInput, ProfileThatTakesALengthFromTheResult) {
  const Arguments last = built_target("extern \"C\" int f(const int* values);",
                                      "extern \"C\" int f(const int*) { return 0; }");
  for (const char* length : {"next", "return", "return + 1"}) {
    const std::string rules =
        std::string("rules = [{ param = 'values', length = '") + length + "' }]";
    expect_refusal(fuzz(last + Arguments{"--profile", saved("my.toml", rules)}), {"my.toml:1"});
  }
}

TEST_F(BadInput, Program) {
  expect_refusal(replay("\nmica_bundle_create("), {"my.bsan:2:"});
  expect_refusal(replay("bindsan 1\n"), {"my.bsan: the program has no calls"});
}

TEST_F(BadInput, FindingsFileAndBaseline) {
  const fs::path damaged = saved("shard/findings.json", R"({"version": 1, "findi)");
  for (const Arguments& command :
       {Arguments{"merge", "--out", out, damaged.parent_path()},
        Arguments{"accept", "--out", damaged.parent_path(), "--baseline", out / "b"},
        Arguments{"fuzz", "--out", out, "--baseline", damaged} + correct}) {
    expect_refusal(bindsan(command), {"shard/findings.json: is not a list of findings"});
  }
}

TEST_F(BadInput, OptionsAndFolders) {
  expect_refusal(bindsan(Arguments{"fuzz", "--out", saved("file", "") / "out"} + correct),
                 {"file/out: cannot write"});
  expect_refusal(bindsan({"fuzz", "--time", "-1"}), {"--time"});
  expect_refusal(
      run_command(Arguments{"/usr/bin/env", "TMPDIR=/absent", kBindsan, "fuzz", "--out", out} +
                  correct),
      {"/absent: cannot make a temporary folder"});
}

TEST_F(BadInput, PastALimit) {
  const fs::path huge = saved("huge", "");
  fs::resize_file(huge, size_t{1} << 30);
  expect_refusal(fuzz({"--header", huge, "--lib", library}), {"huge: larger than the limit"});
  expect_refusal(fuzz(correct + Arguments{"--profile", huge}), {"huge: larger than the limit"});
  expect_refusal(fuzz(correct + Arguments{"--baseline", huge}), {"huge: larger than the limit"});
  expect_refusal(bindsan(Arguments{"replay", huge} + correct), {"huge: larger than the limit"});

  expect_refusal(fuzz_header("deep.h", "int " + repeated("(", 100'000)), {"deep.h:1:", "nesting"});
  expect_refusal(fuzz_header("circle.h", "#include \"circle.h\""),
                 {"circle.h:1:", "nested too deeply"});
  expect_refusal(fuzz_profile("rules = " + repeated("[", 100'000)), {"my.toml:1:", "nested"});
  expect_refusal(fuzz_profile("\n" + repeated("a.", 200'000) + "a = 1"), {"my.toml:2:", "limit"});
  expect_refusal(fuzz_profile("rules = [{ function = '" + repeated("{a,b}", 100) + "' }]"),
                 {"my.toml:1:", "pattern"});
  expect_refusal(
      fuzz(correct + Arguments{"--baseline", saved("deep.json", repeated("[", 100'000))}),
      {"deep.json", "nested"});
  expect_refusal(
      bindsan(Arguments{"check", "--out", out, "--host",
                        saved("deep.rs", repeated("#[cfg(a)] mod m {", 300) + repeated("}", 300))} +
              correct),
      {"deep.rs:1:", "nested"});
}

TEST_F(BadInput, UntidyFilesGiveTheSameResults) {
  const auto untidy = [&](const char* name, const std::string& text, const std::string& comment) {
    return saved(name, "\xEF\xBB\xBF" + comment + " caf\xC3\xA9 \xE2\x82\xAC\r\n" +
                           std::regex_replace(text, std::regex("\n"), "\r\n"));
  };
  const auto written_profile = [&](const fs::path& file, const char* name) {
    EXPECT_EQ(bindsan({"scan", "--header", file, "--lib", library, "--write-profile",
                       folder.path() / name})
                  .exit_code,
              0);
    return read_file(folder.path() / name);
  };
  const fs::path other_header = untidy("my b\xC3\xBCro/status.h", read_file(header), "//");
  const std::string profile = written_profile(header, "clean.toml");
  EXPECT_EQ(written_profile(other_header, "untidy.toml"), profile);

  fuzz(target("status", "counts_elements"));
  const json clean = report()["findings"].at(0);
  const fs::path other_library = saved("my b\xC3\xBCro/lib status.so",
                                       read_file(variant_library("status", "counts_elements")));
  bindsan({"replay", "--out", out, "--header", other_header, "--lib", other_library, "--profile",
           untidy("my b\xC3\xBCro/my profile.toml", profile, "#"),
           untidy("my b\xC3\xBCro/my program.bsan", clean["program_text"], "#")});
  const json replayed = report()["findings"].at(0);
  for (const char* field : {"id", "kind", "summary", "file", "line", "program_text"})
    EXPECT_EQ(replayed[field], clean[field]);
}

}  // namespace
}  // namespace bindsan
