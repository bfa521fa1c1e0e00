// How a command is told what to do: bindsan.toml, the forms of values, and what a mistake is told.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Options : public CommandLine {
 protected:
  Options() {
    saved("my project/.git", "");
    saved("my project/include/status.h", read_file(binding_header("status")));
    saved("my project/lib/libstatus.so", read_file(variant_library("status", "counts_elements")));
  }

  void configure(const std::string& more) const {
    saved("my project/bindsan.toml", "header = 'include'\nlib = 'lib/libstatus.so'\n" + more);
  }

  CommandResult run_in(const char* below, const Arguments& arguments) const {
    return run_command(Arguments{"/usr/bin/env", "-C", project / below, kBindsan} + arguments);
  }

  std::string refusal(const Arguments& arguments) const {
    const CommandResult result = run_in(".", arguments);
    EXPECT_EQ(result.exit_code, 2) << result.errors;
    return result.errors;
  }

  CommandResult fuzz_under(const std::string& limit) const {
    return run_command(Arguments{"/bin/sh", "-c", "ulimit " + limit + " && exec \"$@\"", "sh",
                                 kBindsan, "fuzz", "--out", out, "--runs", "300", "--jobs", "1"} +
                       correct);
  }

  const fs::path project = folder.path() / "my project";
  const Arguments correct = target("status", "correct");
};

TEST_F(Options, FileIsAllThatTheCommandsNeedAnywhereInTheCheckout) {
  configure("runs = 3000\nseed = 1\njobs = 1\nout = '../a folder/out'\n");
  const std::string clean = read_file(project / "bindsan.toml");
  std::string untidy = "\xEF\xBB\xBF";
  for (const char c : clean) untidy += c == '\n' ? "\r\n" : std::string(1, c);
  write_file(project / "bindsan.toml", untidy);
  EXPECT_THAT(run_in("lib", {"fuzz"}).errors, HasSubstr("using ../bindsan.toml"));
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow mica_tensor_read"));

  EXPECT_EQ(run_in(".", {"replay", out / "findings"}).exit_code, 1);
  write_file(project / "bindsan.toml", clean + "baseline = 'accepted.json'");
  EXPECT_EQ(run_in("lib", {"accept"}).exit_code, 0);
  EXPECT_TRUE(fs::exists(project / "accepted.json"));
  EXPECT_EQ(run_in(".", {"replay", out / "findings"}).exit_code, 0);
  EXPECT_EQ(run_in(".", {"check"}).exit_code, 0);
  EXPECT_THAT(read_file(latest_report(out).parent_path() / "junit.xml"), HasSubstr("tests=\"1\""));
}

TEST_F(Options, FlagOverridesTheFile) {
  configure("skip = ['*_read', '*_cast']");
  EXPECT_THAT(run_in(".", {"scan"}).output,
              AllOf(HasSubstr("skip  mica_tensor_read"), HasSubstr("skip  mica_tensor_cast")));
  EXPECT_THAT(run_in(".", {"scan", "--skip", "*_cast"}).output,
              AllOf(HasSubstr("call  mica_tensor_read"), HasSubstr("skip  mica_tensor_cast")));
  EXPECT_THAT(refusal({"fuzz", "--prune"}),
              HasSubstr("bindsan.toml:3: 'skip' cannot go with --prune"));
}

TEST_F(Options, TargetOnTheCommandLineIsNotMixedWithTheFile) {
  configure("skip = '*_read'");
  const CommandResult own = run_in(".", Arguments{"scan"} + correct);
  EXPECT_THAT(own.output, HasSubstr("call  mica_tensor_read"));
  EXPECT_THAT(own.errors, HasSubstr("bindsan.toml is not read, since --header"));
  EXPECT_THAT(refusal({"scan", "--no-config"}), Not(HasSubstr("using")));
  const CommandResult mixed = run_in("..", {"scan", "--config", "my project/bindsan.toml", "--lib",
                                            variant_library("status", "correct")});
  EXPECT_THAT(mixed.output, HasSubstr("skip  mica_tensor_read"));
}

TEST_F(Options, FileAboveTheCheckoutIsNotRead) {
  saved("bindsan.toml", "profile = 'aoti'");
  EXPECT_THAT(refusal({"scan"}), Not(HasSubstr("using")));
  fs::remove(project / ".git");
  EXPECT_THAT(refusal({"scan"}), Not(HasSubstr("using")));
}

TEST_F(Options, MistakeInTheFileIsNamedWithItsLine) {
  for (const auto& [line, message] :
       {std::pair("tmie = 5", "'tmie' is no option of any command (did you mean time?)"),
        {"time = 'soon'", "'soon' is not a time"},
        {"time = 5m", "Error while parsing"},
        {"jobs = [1, 2]", "--jobs"},
        {"[fuzz]", "'fuzz' must be a text"},
        {"exit-zero = true", "only on the command line"}}) {
    configure(line);
    EXPECT_THAT(refusal({"fuzz"}), AllOf(HasSubstr("bindsan.toml:3: "), HasSubstr(message)));
  }
  EXPECT_THAT(refusal({"fuzz", "--config", "absent.toml"}), HasSubstr("absent.toml: cannot open"));
}

TEST_F(Options, HeadersMayBeSeveralOrAFolder) {
  const std::string library = built_target(
      "", R"(extern "C" { int f(int n) { return n; } int g(int n) { return n; } })")[3];
  const fs::path first =
      saved("api/a.h", "#include <ctime>\n#include <nn/b.hpp>\nextern \"C\" int f(Count n);");
  const fs::path second =
      saved("api/nn/b.hpp", "#pragma once\nusing Count = int;\nextern \"C\" int g(Count n);");
  // It must not hide the system's.
  saved("api/time.h", "");
  const Arguments several = {"--lib",    library, "-I", first.parent_path() / "nn/..",
                             "--header", second,  first};
  const Arguments whole = {"--lib", library, "--header", first.parent_path()};
  EXPECT_THAT(bindsan(Arguments{"scan"} + whole).output, HasSubstr("2 will be called"));
  fs::remove(first.parent_path() / "time.h");
  const Arguments program = {saved("programs/p.bsan", "f(1)\ng(1)").parent_path()};
  for (const Arguments& headers : {several, whole})
    EXPECT_EQ(bindsan(Arguments{"replay", "--out", out} + headers + program).exit_code, 0);
}

TEST_F(Options, TimeHasAUnit) {
  const Arguments sleeper = built_target(
      "extern \"C\" void f();", "#include <unistd.h>\nextern \"C\" void f() { for (;;) pause(); }");
  const CommandResult result = bindsan(
      Arguments{"replay", "--out", out, "--timeout", "0.0025m", saved("p.bsan", "f()")} + sleeper);
  EXPECT_THAT(result.output, testing::ContainsRegex("does not return within 0\\.(15|6) s"));
}

TEST_F(Options, WrongFlagOrValueIsNamed) {
  const std::vector<std::pair<Arguments, const char*>> cases = {
      {{}, "a command must come first"},
      {{"fuz"}, "'fuz' is no command (did you mean fuzz?)"},
      {{"fuzz", "--hedaer", "a.h"}, "fuzz has no option --hedaer (did you mean --header?)"},
      {{"replay", "--time=5"}, "replay has no option --time; it is for fuzz"},
      {{"watch", "ls", "-l"}, "Put -- before the program"},
      {{"fuzz", "--lib", "--time", "5"}, "--lib needs a value"},
      {{"fuzz", "--time", "5 days"}, "--time: '5 days' is not a time such as"},
      {{"fuzz", "--time", "nan"}, "'nan' is not a time"},
      {{"fuzz", "--time", "0s"}, "'0s' is not a time"},
      {{"fuzz", "--jobs", "0"}, "--jobs: '0' is not a whole number from 1 to 1,024"},
      {{"fuzz", "--seed", "-1"}, "--seed: '-1' is not a whole number"},
      {{"fuzz", "--memory", "2G"}, "--memory: '2G' is not a whole number"},
      {{"accept"}, "no baseline"}};
  for (const auto& [arguments, message] : cases)
    EXPECT_THAT(refusal(arguments), HasSubstr(message));
  EXPECT_THAT(bindsan({"fuzz", "--help"}).output, HasSubstr("--config"));
  EXPECT_EQ(bindsan({"--version"}).exit_code, 0);
}

TEST_F(Options, OnlyThatLeavesNothingSaysWhyAndAnIdleSkipIsAWarning) {
  configure("");
  EXPECT_THAT(refusal({"scan", "--only", "mica_tensor_raed"}),
              HasSubstr("did you mean mica_tensor_read?"));
  EXPECT_THAT(refusal({"scan", "--only", "*_read,*_cast"}), HasSubstr("write {a,b}"));
  EXPECT_THAT(refusal({"scan", "--only", "*_read", "--skip", "*_read"}),
              HasSubstr("mica_tensor_read is skipped: left out by --skip"));
  const CommandResult idle = run_in(".", {"scan", "--skip", "gone*"});
  EXPECT_EQ(idle.exit_code, 0);
  EXPECT_THAT(idle.errors, HasSubstr("warning: --skip gone*: no function has such a name"));
}

TEST_F(Options, Utf16IsNamed) {
  const fs::path wide = saved("wide", std::string_view("\xff\xfe#\0\n\0", 6));
  for (const Arguments& arguments :
       {Arguments{"fuzz", "--config", wide}, Arguments{"fuzz", "--profile", wide} + correct,
        Arguments{"fuzz", "--baseline", wide} + correct, Arguments{"replay", wide} + correct,
        Arguments{"scan", "--header", wide, "--lib", "lib/libstatus.so"}}) {
    EXPECT_THAT(refusal(arguments), AllOf(HasSubstr(wide), HasSubstr("UTF-16")));
  }
}

TEST_F(Options, LowLimitIsRaisedOrNamed) {
  for (const std::string limit : {"n 64", "v 8000000", "d 8000000", "f 1000"}) {
    const CommandResult hard = fuzz_under("-" + limit);
    EXPECT_EQ(hard.exit_code, 2);
    EXPECT_THAT(hard.errors, HasSubstr("'ulimit -" + limit.substr(0, 1)));
    EXPECT_EQ(fuzz_under("-S -" + limit).exit_code, 0) << limit;
  }
}

}  // namespace
}  // namespace bindsan
