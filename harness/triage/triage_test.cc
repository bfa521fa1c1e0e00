// Triage on a runner that answers with recorded reports, and runs nothing.
#include "harness/triage/triage.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "harness/finding/finding.h"
#include "harness/program/text.h"
#include "harness/support/text.h"
#include "harness/worker/sanitizer_report.h"
#include "regress/test_models.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

const Api& store_model() {
  static const Api api = model_of("int get(int mode); int last(int mode); int start(int mode);");
  return api;
}

// `shift` moves every line, as an edit above would.
Fault recorded(const std::string& name, uint32_t shift) {
  const fs::path folder = BINDSAN_RECORDED_REPORTS;
  const std::string report = read_file(folder / (name + ".txt"));
  const std::string symbols = read_file(folder / "symbols.txt");
  Fault fault = parse_sanitizer_report(report).value().fault;
  fault.report = report;
  fault.is_in_background = fault.stacks.back().title == "started";
  for (Stack& stack : fault.stacks) {
    for (Frame& frame : stack.frames) {
      const size_t row = symbols.find(fmt::format("{:#x} ", frame.offset));
      if (!frame.module.ends_with("libstore.so") || row == std::string::npos) continue;
      std::string offset;
      std::istringstream(symbols.substr(row)) >> offset >> frame.symbol >> frame.line >>
          frame.column;
      frame.file = "/src/store.cc";
      frame.line += shift;
    }
  }
  return fault;
}

class FakeRunner final : public Runner {
 public:
  // Given a call and all that its process has run before, the report that it dies with, or "".
  using Behaviour = std::function<std::string(const std::string& call, const std::string& earlier)>;

  explicit FakeRunner(Behaviour behaviour, uint32_t shift = 0)
      : behaviour_(std::move(behaviour)), shift_(shift) {}

  Execution run(const Program& program, const Request& request) override {
    if (std::exchange(is_fresh_, false)) history_ = calls_ = "";
    if (request.repeat_milliseconds > 0) calls_ += "repeated";
    history_ += format_program(store_model(), program);
    for (int i = 0; i < std::ssize(program.calls); ++i) {
      const std::string call(trim(format_calls(store_model(), {.calls = {program.calls[i]}})));
      const std::string name = behaviour_(call, calls_);
      calls_ += call;
      // Here, only a first use allocates.
      const bool out_of_memory = program.calls[i].failing_allocation > 0;
      if (name.empty() || (out_of_memory && request.warms_up)) continue;
      Fault fault = recorded(name, shift_);
      fault.function = program.calls[i].function;
      fault.call = i;
      fault.out_of_memory = out_of_memory;
      is_fresh_ = true;
      return {{.fault = fault}, true};
    }
    return {};
  }

  void restart() override { is_fresh_ = true; }
  std::string history() const override { return history_; }
  std::unique_ptr<Runner> another() const override {
    return std::make_unique<FakeRunner>(behaviour_, shift_);
  }
  std::vector<std::string> sample_files() override { return {}; }
  const std::string& library() const override { return library_; }

 private:
  Behaviour behaviour_;
  uint32_t shift_;
  std::string library_ = "/src/libstore.so";
  std::string history_;
  std::string calls_;
  bool is_fresh_ = true;
};

FakeRunner::Behaviour dying(std::map<std::string, std::string> reports) {
  return [=](const std::string& call, const std::string& /*earlier*/) mutable {
    return reports[call];
  };
}

const FakeRunner::Behaviour kAllBugs = dying({{"get(1)", "null"},
                                              {"get(2)", "overflow"},
                                              {"get(3)", "second_overflow"},
                                              {"get(4)", "helper_of_get"},
                                              {"last(1)", "helper_of_last"}});

struct Session {
  explicit Session(FakeRunner::Behaviour behaviour, uint32_t shift = 0, Base* base = nullptr)
      : runner(std::move(behaviour), shift), triage(store_model(), {}, store, runner, base) {}

  void search(const std::vector<std::string>& programs) {
    for (const std::string& text : programs) {
      const Program program = parse_program(store_model(), text);
      if (const Execution execution = runner.run(program, {}); execution.fault)
        triage.investigate({program, *execution.fault, true});
    }
  }

  std::vector<std::string> programs_with(Status status) const {
    std::vector<std::string> programs;
    for (const Observation& observation : store.observations()) {
      if (observation.status == status)
        programs.emplace_back(trim(observation.program.substr(kVersionLine.size())));
    }
    return programs;
  }

  ObservationStore store;
  FakeRunner runner;
  Triage triage;
};

Observation observation_of(const std::string& program) {
  Session session(kAllBugs);
  session.search({program});
  return session.store.observations().at(0);
}

TEST(Triage, OfTwoBugsInOneFunctionOnlyTheAcceptedIsAccepted) {
  Session session(kAllBugs, /*shift=*/1);  // The accepted line now has the number of the other.
  EXPECT_TRUE(
      session.triage.revisit(observation_of("get(2)"), /*is_accepted=*/true, /*stores=*/true)
          .today);
  session.search({"get(1)", "get(2)", "get(3)"});
  EXPECT_THAT(session.programs_with(Status::Accepted), ElementsAre("get(2)"));
  EXPECT_THAT(session.programs_with(Status::New), ElementsAre("get(1)", "get(3)"));
}

TEST(Triage, AcceptedProgramThatNowShowsAnotherKindIsNew) {
  Session session(dying({{"get(1)", "overflow"}}));
  EXPECT_FALSE(
      session.triage.revisit(observation_of("get(1)"), /*is_accepted=*/true, /*stores=*/true)
          .is_fixed);
  session.triage.investigate_witnessed();
  EXPECT_THAT(session.programs_with(Status::New), ElementsAre("get(1)"));
}

TEST(Triage, CountsRepeatsAndGroupsOnlyForTheReader) {
  Session session(kAllBugs);
  session.search({"get(1)", "last(0) get(1)", "get(1)", "get(2)", "get(4)", "last(1)"});
  const std::vector<Observation> observations = session.store.observations();
  ASSERT_EQ(observations.size(), 4);
  EXPECT_EQ(observations[0].times_seen, 3);
  std::vector<std::string> ranked;
  for (const Finding& finding : findings_of(observations)) {
    ranked.push_back(fmt::format("{} {} {}", name_of(finding.lead().severity()),
                                 finding.lead().kind, finding.lead().line));
  }
  EXPECT_THAT(ranked, ElementsAre("high buffer-overflow 10", "medium buffer-overflow 4",
                                  "medium buffer-overflow 4", "medium null-dereference 9"));
}

TEST(Triage, BugThatComesUpWhileAnotherIsMinimisedIsKept) {
  Session session(dying({{"get(70)", "overflow"}, {"get(1)", "null"}}));
  session.search({"get(70)"});
  EXPECT_THAT(session.programs_with(Status::New), ElementsAre("get(70)", "get(1)"));
}

TEST(Triage, FindsTheShortestHistory) {
  Session session([](const std::string& call, const std::string& earlier) {
    const bool is_primed = earlier.find("last(2)") < earlier.rfind("start(3)") &&
                           earlier.find("start(3)") != std::string::npos;
    return call == "get(0)" && is_primed ? "overflow" : "";
  });
  std::vector<std::string> programs(300, "last(0) get(0)");
  programs[20] = "start(0) last(2)";
  programs[299] = "start(3) last(0)";
  programs.emplace_back("get(0)");
  session.search(programs);
  EXPECT_THAT(session.programs_with(Status::New), ElementsAre("last(2)\nstart(3)\nget(0)"));
}

TEST(Triage, DeathThatNeverComesBackKeepsItsEvidence) {
  bool has_died = false;
  Session session([&](const std::string& call, const std::string& /*earlier*/) {
    return call == "get(0)" && !std::exchange(has_died, true) ? "thread" : "";
  });
  session.search({"start(1)", "get(0)"});
  const Observation observation = session.store.observations().at(0);
  EXPECT_EQ(observation.function, "start");
  EXPECT_EQ(observation.reproductions, 0);
  EXPECT_THAT(observation.report, HasSubstr("heap-use-after-free"));
  EXPECT_EQ(observation.history, "bindsan 1\nstart(1)\nbindsan 1\nget(0)\n");
}

TEST(Triage, FailedAllocationOfAFirstUseIsTriedOnAColdBase) {
  const FakeRunner::Behaviour crashes = dying({{"oom(1) get(1)", "null"}});
  const Program program = parse_program(store_model(), "oom(1) get(1)");
  const Changes changes{.functions = {Change::Changed, Change::None, Change::None}};
  for (const Status status : {Status::Old, Status::New}) {
    FakeRunner older(status == Status::Old ? crashes : dying({}));
    Base base(store_model(), older, changes);
    Session session(crashes, 0, &base);
    const Execution execution = session.runner.run(program, {.warms_up = false});
    session.triage.investigate({program, execution.fault.value(), true});
    EXPECT_THAT(session.programs_with(status), ElementsAre("oom(1) get(1)"));
  }
}

TEST(Triage, OverflowThatTheBaseShowsOnlyOnAnotherHeapIsOld) {
  FakeRunner older([](const std::string& /*call*/, const std::string& earlier) {
    return earlier.ends_with("repeated") ? "overflow" : "";
  });
  const Changes changes{.functions = {Change::Changed, Change::None, Change::None}};
  Base base(store_model(), older, changes);
  Session session(kAllBugs, 0, &base);
  session.search({"get(2)"});
  EXPECT_THAT(session.programs_with(Status::Old), ElementsAre("get(2)"));
}

TEST(Triage, FaultIsOldOnlyIfItsProgramShowsItOnTheBase) {
  FakeRunner older(dying({{"get(1)", "null"}, {"get(2)", "overflow"}, {"get(4)", "null"}}),
                   /*shift=*/7);
  const Changes changes{.functions = {Change::Changed, Change::None, Change::None}};
  Base base(store_model(), older, changes);
  Session session(kAllBugs, 0, &base);
  session.search({"get(1)", "get(2)", "get(3)", "get(4)", "last(1)"});
  EXPECT_THAT(session.programs_with(Status::Old), ElementsAre("get(1)", "get(2)"));
  // Running has the last word, although the code of `last` is said to be the same.
  EXPECT_THAT(session.programs_with(Status::New),
              UnorderedElementsAre("get(3)", "get(4)", "last(1)"));
}

TEST(Kinds, EachIsInTheManualAndHasAFix) {
  const fs::path docs = fs::path(BINDSAN_RECORDED_REPORTS) / "../../../docs";
  const std::string manual =
      read_file(docs / "findings.md") + read_file(docs / "check.md") + read_file(docs / "watch.md");
  for (const KindTraits& kind : all_kinds()) {
    EXPECT_NE(manual.find(fmt::format("`{}`", kind.name)), std::string::npos) << kind.name;
    EXPECT_THAT(kind.fix, testing::EndsWith("."));
  }
}

}  // namespace
}  // namespace bindsan
