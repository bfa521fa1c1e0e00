#include "harness/api/profile.h"
#include "harness/scan/scan.h"
#include "harness/support/test_matchers.h"
#include "regress/test_models.h"

namespace bindsan {
namespace {

using testing::HasSubstr;

const Function& function(const Api& api, const std::string& name) {
  return api.functions.at(api.find_function(name));
}

TEST(Scan, SaysWhyEachFunctionIsSkipped) {
  const Api& api = conventions_model();
  EXPECT_THAT(function(api, "cv_unexplained").skip_reason, HasSubstr("'mystery' (double*)"));
  EXPECT_THAT(function(api, "cv_variadic").skip_reason, HasSubstr("variable number"));
  EXPECT_EQ(function(api, "cv_declared_only").skip_reason, "not exported");
  EXPECT_EQ(function(api, "cv_error").skip_reason, "part of the error channel");
  EXPECT_EQ(function(api, "unused").skip_reason, "is not wanted");
  EXPECT_EQ(api.available_functions(), api.functions.size() - 1);
}

TEST(Scan, SkipsAFunctionWhoseHandleNothingMakes) {
  const Api api = model_of("struct a; struct b; struct a* from_b(struct b*); void use(struct a*);",
                           "[handles.a]\n[handles.b]");
  EXPECT_EQ(function(api, "from_b").skip_reason, "nothing makes the b that it needs");
  EXPECT_EQ(function(api, "use").skip_reason, "nothing makes the a that it needs");
}

TEST(Scan, ReadsAHeaderThatIsOnlyValidC) {
  const Api api = model_of("int f(int class, const char* restrict new);");
  EXPECT_EQ(function(api, "f").params.at(1).name, "new");
  EXPECT_EQ(function(api, "f").params.at(1).type.kind, Kind::String);
}

TEST(Scan, KnowsTheWidthAndSignOfEachInteger) {
  const Api api =
      model_of("typedef unsigned char byte; void f(byte a, short b, unsigned long c, bool d);");
  const std::vector<Param>& params = function(api, "f").params;
  EXPECT_EQ(std::pair(params[0].type.min, params[0].type.max), std::pair(0L, 255L));
  EXPECT_EQ(std::pair(params[1].type.min, params[1].type.max), std::pair(-32768L, 32767L));
  EXPECT_EQ(std::pair(params[2].type.min, params[2].type.max), std::pair(0L, INT64_MAX));
  EXPECT_EQ(params[3].type.kind, Kind::Bool);
}

TEST(Scan, ReadsFilesAsWindowsSavesThem) {
  const Api api = model_of(
      "\xef\xbb\xbf// Gr\xf6\xdf"
      "e\r\nvoid f(const int* values,\r\n int n);\r\n",
      "\xef\xbb\xbfrules = [\r\n{ param = \"values\", length = \"n\" },\r\n]\r\n");
  EXPECT_EQ(function(api, "f").params.at(1).source, Source::Count);
}

TEST(Scan, NamesTheCauseOfABadHeader) {
  EXPECT_THAT([] { model_of("void f(;"); }, IsRefusedWith("a header.h:1:"));
  EXPECT_THAT([] { model_of("#include <absent.h>"); }, IsRefusedWith("absent.h", "-I"));
}

TEST(Profile, LaterRulesWin) {
  const Api api = model_of(
      "void f_a(int x); void f_b(int x); void g(int x);",
      R"(rules = [{ param = "x", max = 5 }, { function = "f_{b,c}", param = "x", max = 9 }])");
  EXPECT_EQ(function(api, "f_a").params[0].type.max, 5);
  EXPECT_EQ(function(api, "f_b").params[0].type.max, 9);
}

TEST(Profile, KeepsVariantsOfAHandleApart) {
  const Api api =
      model_of("struct m; m* rnn_new(); m* gru_new(); void rnn_step(m*); void any_step(m*);",
               "[handles.m]\nvariants = ['rnn', 'gru']\nvariant_functions = '%_*'");
  const Type& stepped = function(api, "rnn_step").params[0].type;
  EXPECT_TRUE(function(api, "rnn_new").single_results.at(0).fits(stepped));
  EXPECT_FALSE(function(api, "gru_new").single_results.at(0).fits(stepped));
  EXPECT_TRUE(
      function(api, "gru_new").single_results.at(0).fits(function(api, "any_step").params[0].type));
}

TEST(Profile, MistakesGiveTheLineAndTheCause) {
  const auto with = [](const char* profile) {
    return [=] {
      model_of("struct h; h* make(); void drop(h*); void f(const int* v, int n);", profile);
    };
  };
  EXPECT_THAT(with("\nrules = [{ lenght = 1 }]"),
              IsRefusedWith("test.toml:2", "did you mean length?"));
  EXPECT_THAT(with("rules = [{ nullable = 'yes' }]"),
              IsRefusedWith("test.toml:1", "true or false"));
  for (const char* files : {"files = ['/data/model.pt']", "files = ['..']", "files = ['']"}) {
    EXPECT_THAT(with(files),
                IsRefusedWith("test.toml:1", "only the names of the runtime's samples"));
  }
  EXPECT_THAT(with("rules = [{ pointer = 'in' }]"), IsRefusedWith("one of: value"));
  EXPECT_THAT(with("rules = [{ param = 'v', length = 'm * 2' }]"),
              IsRefusedWith("no parameter 'm'", "(in f)"));
  EXPECT_THAT(with("rules = [{ param = 'v', length = 1, codes = 'dtype' }]"),
              IsRefusedWith("[codes.dtype]"));
  EXPECT_THAT(with("[handles.h]\nrelease = 'drip'"),
              IsRefusedWith("test.toml:2", "did you mean drop?"));
  EXPECT_THAT(with("[handles.h]\nrelease = 'make'"), IsRefusedWith("make", "just one handle"));
  EXPECT_THAT(with("version = 2"), IsRefusedWith("version 2"));
  EXPECT_THAT(with("rules = ["), IsRefusedWith("test.toml:1"));
}

TEST(Profile, EachBuiltInOneIsValidAndShort) {
  for (const char* name : {"aoti", "onnxruntime", "tch", "torchsharp"}) {
    const std::vector<ProfileSource> sources = read_profile(name);
    EXPECT_FALSE(parse_profile(sources).handles.empty()) << name;
    EXPECT_LT(std::ranges::count(sources.back().text, '\n'), 200) << name;
  }
  EXPECT_THAT([] { read_profile("torch"); }, IsRefusedWith("torchsharp"));
}

TEST(Profile, CannotBeEmpty) {
  const TemporaryFolder folder;
  write_file(folder.path() / "a.toml", "\r\n");
  EXPECT_THAT([&] { read_profile(folder.path() / "a.toml"); },
              IsRefusedWith("a.toml: the profile is empty"));
}

TEST(Profile, CannotExtendItself) {
  const TemporaryFolder folder;
  write_file(folder.path() / "a.toml", "extends = 'a.toml'");
  EXPECT_THAT([&] { read_profile(folder.path() / "a.toml"); }, IsRefusedWith("circle"));
}

}  // namespace
}  // namespace bindsan
