#include "harness/campaign/questions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/generator/generator.h"
#include "harness/program/scope.h"
#include "harness/program/text.h"
#include "harness/support/error.h"
#include "harness/triage/triage.h"
#include "harness/worker/worker.h"

namespace bindsan {
namespace {

struct Reading {
  std::string rule;  // A line of a profile.
  std::string guess;
  std::string measured;  // The parameter that it gives plenty of room, if any.

  auto operator<=>(const Reading&) const = default;
};

// A length that no argument has a say in is not known at all.
bool gives_plenty(std::string_view settings) {
  constexpr std::string_view kLength = "length = ";
  return settings.starts_with(kLength) &&
         settings.find_first_not_of("0123456789 *\"", kLength.size()) == std::string_view::npos;
}

// Those of the last rule that has any for the parameter. One with no name is the function itself.
std::vector<Reading> other_readings(const Profile& profile, const Function& function,
                                    const Param& param) {
  const auto rule =
      std::ranges::find_if(profile.rules.rbegin(), profile.rules.rend(), [&](const Rule& r) {
        return r.settings.find("otherwise") != nullptr &&
               (param.name.empty() ? !r.selects_params() : r.param.matches(param.name)) &&
               (r.function.empty() || r.function.matches(function.name));
      });
  if (rule == profile.rules.rend()) return {};
  const std::string doubt = rule->settings.text("unsure");
  std::vector<Reading> readings;
  for (const std::string& settings : rule->settings.texts("otherwise")) {
    if (param.name.empty()) {
      readings.push_back(
          {.rule = fmt::format("{{ function = {:?}, {} }},", function.name, settings),
           .guess = fmt::format("that {} takes any arguments is a guess", function.name)});
      continue;
    }
    readings.push_back({.rule = fmt::format("{{ function = {:?}, param = {:?}, {} }},",
                                            function.name, param.name, settings),
                        .guess = fmt::format("the rule for '{}' of {} is a guess{}", param.name,
                                             function.name, doubt.empty() ? "" : ": " + doubt),
                        .measured = gives_plenty(settings) ? param.name : ""});
  }
  return readings;
}

// No reading of a pointer or a handle makes these right.
bool may_rest_on_guess(const Observation& observation) {
  const std::string& kind = observation.kind;
  return observation.status == Status::New && observation.reproductions > 0 &&
         kind != kinds::kExceptionEscape && kind != kinds::kArithmeticFault &&
         kind != kinds::kChangedResult && !is_excess(kind);
}

// No length is enough for a function that is told to go further by one of its other arguments.
bool outruns_guess(const Observation& observation, const Reading& reading) {
  if (reading.measured.empty()) return false;
  // An extreme stride jumps the guard.
  if (observation.kind == kinds::kInvalidAccess) return observation.is_farfetched;
  return observation.kind == kinds::kBufferOverflow && observation.memory == Memory::Argument &&
         observation.detail == reading.measured;
}

Value plainest(const Type& type) {
  if (type.kind == Kind::Pointer) return plainest(type.element());
  if (type.kind == Kind::Array) return Value::of_list({plainest(type.element())});
  if (type.kind == Kind::Float) return Value::of_float(0);
  if (type.kind == Kind::String) return Value::of_text("");
  return type.kind <= Kind::Code ? Value::of_int(0) : Value();
}

// The same calls, for a model in which some parameters are of another form.
Program translated(const Api& from, const Api& to, Program program) {
  const auto no_experience = std::make_unique<Experience>();
  Random random(0);
  Generator generator(to, *no_experience, random);
  const Theme theme{.shape = {2}, .dtype = find_dtype("float32"), .is_exact = true};
  Draft new_inputs(to, variable_count(program));
  for (Call& call : program.calls) {
    const std::vector<Param>& before = from.functions[call.function].params;
    const std::vector<Param>& after = to.functions[call.function].params;
    for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      const Type& type = after[i].type;
      bool has_handle = false;
      for_each_handle(type, [&](const Type& /*handle*/) { has_handle = true; });
      if (after[i].source != Source::Program) {
        call.args[i] = {};
      } else if (before[i].source != Source::Program && has_handle) {
        call.args[i] = generator.make_value(new_inputs, type, theme).value_or(Value());
        call.results.clear();
      } else if (before[i].source != Source::Program || before[i].type.kind != type.kind) {
        call.args[i] = plainest(type);
      }
    }
  }
  program.calls.insert(program.calls.begin(), new_inputs.calls().begin(), new_inputs.calls().end());
  // The calls that this reading rules out may have nothing to do with the fault.
  repair(to, program);
  return program;
}

// Loads the library under one other reading.
class Trial {
 public:
  Trial(Target target, Limits limits, const Reading& reading)
      : target_(with(std::move(target), reading), limits), worker_(target_) {}

  bool clears(const Api& guessed, const Observation& observation) {
    const Api& api = target_.api();
    const Program met = parse_program(guessed, observation.program);
    const auto is_callable = [&](const Call& call) {
      return api.functions[call.function].is_callable();
    };
    // Then no correct host would have made these calls.
    if (!std::ranges::all_of(met.calls, is_callable)) return true;
    const Program program = translated(guessed, api, met);
    if (program.calls.empty()) return true;
    // No single run shows it.
    if (is_difference(observation.kind)) {
      ObservationStore unused;
      return !Triage(api, {}, unused, worker_).replay(program).observation;
    }
    const Execution execution = worker_.run_fresh(program, thorough_request());
    return !execution.fault && !execution.is_fatal;
  }

 private:
  static Target with(Target target, const Reading& reading) {
    target.profile.push_back(
        {.name = "otherwise", .text = fmt::format("version = 1\nrules = [{}]", reading.rule)});
    return target;
  }

  PreparedTarget target_;
  Worker worker_;
};

}  // namespace

void turn_guesses_into_questions(const Target& target, Limits limits,
                                 std::vector<Observation>& observations) {
  if (std::ranges::none_of(observations, may_rest_on_guess)) return;
  const Profile profile = parse_profile(target.profile);
  const Api api = target.model();
  // By reading, since each takes a load of the library.
  std::map<Reading, std::set<Observation*>> resting_on;
  for (Observation& observation : observations) {
    if (!may_rest_on_guess(observation) || observation.program.empty()) continue;
    for (const Call& call : parse_program(api, observation.program).calls) {
      const Function& function = api.functions[call.function];
      std::vector<Param> params = function.params;
      params.insert(params.end(), {function.result, Param()});
      for (const Param& param : params) {
        for (const Reading& reading : other_readings(profile, function, param))
          resting_on[reading].insert(&observation);
      }
    }
  }
  for (auto& [reading, resting] : resting_on) {
    std::erase_if(
        resting, [](const Observation* observation) { return observation->status != Status::New; });
    if (resting.empty()) continue;
    Trial trial(target, limits, reading);
    for (Observation* observation : resting) {
      // One that comes by luck could also go by luck.
      if (!outruns_guess(*observation, reading) &&
          (!observation->is_steady() || !trial.clears(api, *observation)))
        continue;
      observation->status = Status::Question;
      observation->guess = reading.guess;
      observation->settling_rule = reading.rule;
    }
  }
}

}  // namespace bindsan
