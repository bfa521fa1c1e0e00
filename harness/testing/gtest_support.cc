#include <algorithm>
#include <cctype>
#include <functional>
#include <set>

#include "bindsan/testing.h"
#include "harness/program/text.h"

namespace bindsan {
namespace {

MATCHER(SurvivesMatcher, negation ? "shows a bug" : "finishes with no finding") {
  return arg.finished && !arg.finding;
}

MATCHER(SucceedsMatcher, negation ? "fails somewhere" : "succeeds in every call, with no finding") {
  return arg.finished && !arg.finding && std::ranges::all_of(arg.calls, &CallResult::succeeded);
}

MATCHER_P2(FindingMatcher, kind, function,
           std::string(negation ? "does not show " : "shows ") + kind + " in " + function) {
  return arg.finding && arg.finding->kind == kind && arg.finding->function == function;
}

class ProgramTest : public testing::Test {
 public:
  explicit ProgramTest(std::function<void()> body) : body_(std::move(body)) {}

 private:
  void TestBody() override { body_(); }

  std::function<void()> body_;
};

void add_test(const char* suite, const std::string& name, const fs::path& path,
              const std::function<void()>& body) {
  testing::RegisterTest(suite, name.c_str(), nullptr, nullptr, path.c_str(), 1,
                        [body]() -> ProgramTest* { return new ProgramTest(body); });
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const ProgramResult& result) {
  return stream << "\n" << result.report;
}

testing::Matcher<const ProgramResult&> Survives() { return SurvivesMatcher(); }

testing::Matcher<const ProgramResult&> Succeeds() { return SucceedsMatcher(); }

testing::Matcher<const ProgramResult&> HasFinding(std::string kind, std::string function) {
  return FindingMatcher(std::move(kind), std::move(function));
}

bool register_programs(const char* suite, Binding& binding, const fs::path& folder) {
  const std::vector<fs::path> paths =
      fs::is_directory(folder) ? list_files(folder, kProgramExtension) : std::vector<fs::path>();
  std::set<std::string> names;
  for (const fs::path& path : paths) {
    std::string name = path.lexically_relative(folder).replace_extension();
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    while (!names.insert(name).second) name += '_';
    add_test(suite, name, path,
             [&binding, path] { EXPECT_THAT(binding.run_file(path), Survives()); });
  }
  if (paths.empty()) {
    add_test(suite, "HasPrograms", folder,
             [folder] { FAIL() << folder << " holds no *" << kProgramExtension << " file"; });
  }
  return true;
}

}  // namespace bindsan
