// Seeded properties of all that makes or changes programs.
#include "harness/generator/mutator.h"

#include <gmock/gmock.h>

#include <set>

#include "harness/generator/follow_ups.h"
#include "harness/generator/sweep.h"
#include "harness/program/text.h"
#include "harness/scan/scan.h"
#include "harness/triage/attribution.h"
#include "harness/triage/minimizer.h"
#include "regress/test_models.h"
#include "regress/variants.h"

namespace bindsan {
namespace {

Api model_named(const std::string& name) {
  if (name == "conventions") return conventions_model();
  if (name != "specimen") return scan_target({.profile = name}).model();
  return scan_target({.library = variant_library(name, "correct"), .profile = specimen_profile()})
      .model();
}

class Programs : public testing::TestWithParam<std::string> {
 protected:
  void expect_sound(const Program& program) const {
    ASSERT_EQ(validate(api, program), "");
    const std::string text = format_program(api, program);
    Program canonical = program;
    renumber(api, canonical);
    ASSERT_EQ(parse_program(api, text), canonical) << text;
    for (const Call& call : program.calls) {
      walk_arguments(api, call, [&](const Type& type, const Value& value) {
        // Nothing that could be a path out of the scratch folder, or a network address.
        if (type.hints.empty())
          EXPECT_THAT(value.text, testing::Not(testing::ContainsRegex(R"([/:]|\.\.|\w\.\w)")));
      });
    }
  }

  Program generate() { return mutator.generator().generate(mutator.generator().choose_function()); }

  const Api api = model_named(GetParam());
  Random random{1};
  std::unique_ptr<Experience> experience = std::make_unique<Experience>();
  Mutator mutator{api, *experience, random, /*misuse=*/true};
};

TEST_P(Programs, AreValidAndRoundTripWhateverMadeThem) {
  for (FunctionExperience& function : std::span(experience->functions).first(api.functions.size()))
    function.allocations = 3;
  for (uint64_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    random = Random(seed);
    Program program = generate();
    expect_sound(program);
    for (int i = 0; i < 5; ++i) expect_sound(program = mutator.mutate(program));
    expect_sound(program = mutator.cross(program, generate()));
    if (program.calls.empty()) continue;
    expect_sound(slice(api, program, random.below(program.calls.size())));
    expect_sound(with_reads(api, program, static_cast<int>(program.calls.size())));
    if (seed % 20 == 0) {
      for (const Program& follow_up : with_relatives_released(mutator.generator(), random, program))
        expect_sound(follow_up);
    }
    const auto sometimes_fails = [&](const Program& candidate) {
      EXPECT_EQ(validate(api, candidate), "");
      return random.percent(30);
    };
    expect_sound(minimize(api, program, 0, sometimes_fails, 30));
  }
}

TEST_P(Programs, MisuseOnlyOnRequest) {
  Mutator correct(api, *experience, random, /*misuse=*/false);
  size_t misuses = 0;
  for (int i = 0; i < 500; ++i) {
    EXPECT_EQ(std::ranges::count_if(correct.mutate(generate()).calls, &Call::misuse), 0);
    misuses += std::ranges::count_if(mutator.mutate(generate()).calls, &Call::misuse);
  }
  EXPECT_GT(misuses, 0);
}

TEST_P(Programs, SweepIsDeterministicAndCallsEveryFunction) {
  const std::vector<Program> programs = sweep(api);
  EXPECT_EQ(programs, sweep(api));
  std::set<std::string> uncalled;
  for (const int function : Catalogue(api).callable) uncalled.insert(api.functions[function].name);
  for (const Program& program : programs) {
    ASSERT_EQ(validate(api, program), "");
    for (const Call& call : program.calls) uncalled.erase(api.functions[call.function].name);
  }
  EXPECT_THAT(uncalled, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Models, Programs,
                         testing::Values("conventions", "specimen", "aoti", "onnxruntime"),
                         [](const auto& info) { return info.param; });

TEST(Sweep, HasEachKnownPattern) {
  const Api api = model_named("specimen");
  std::vector<std::string> texts;
  for (const Program& program : sweep(api)) texts.push_back(format_calls(api, program));
  const auto has = [&](const char* pattern) {
    return testing::Value(texts, testing::Contains(testing::ContainsRegex(pattern)));
  };
  EXPECT_TRUE(has("finalizer sp_tensor_release") && has("finalizer sp_module_release") &&
              has("finalizer sp_session_release"));
  EXPECT_TRUE(has(R"(sp_session_new.*sp_module_release\(m0\).*sp_session_release)"));
  EXPECT_TRUE(has(R"(sp_session_new.*sp_session_release.*sp_module_release\(m0\))"));
  EXPECT_TRUE(has(R"(^m0 = sp_sequential_new\(\)
(t0 = )?sp_module_named_parameters\(m0\))"));
  EXPECT_TRUE(has(R"(m0 = sp_custom_new.*sp_module_forward\(m0)"));
  EXPECT_TRUE(has(R"(t1 = sp_tensor_undefined\(\).*sp_tensor_conv2d\(t0, t1)"));
  EXPECT_TRUE(has(R"(\[0, 2\].*sp_tensor_data\(t0)"));
  EXPECT_TRUE(has(R"(t1 = sp_tensor_transpose\(t0, (0, -?1|-?1, 0)\).*sp_tensor_data\(t1)"));
}

TEST(Generator, VariesDtypeRankAndExtent) {
  const Api api = model_named("aoti");
  Random random(1);
  const auto experience = std::make_unique<Experience>();
  Generator generator(api, *experience, random);
  std::string all;
  for (int i = 0; i < 2000; ++i)
    all += format_calls(api, generator.generate(api.find_function("aoti_torch_clone")));
  for (const char* form :
       {"bfloat16", "complex64", "bool", "empty_strided([], []", "empty_strided([0",
        "empty_strided([1], [1]", "empty_strided([2, 2, 2, 2, 2]", "empty_strided([2, 2], [2, 4]",
        "aoti_torch_cpu_permute"}) {
    EXPECT_NE(all.find(form), std::string::npos) << form;
  }
}

}  // namespace
}  // namespace bindsan
