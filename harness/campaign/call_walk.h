// The part of the search that works on one call at a time, where a builtin can make any tensor.
//
// A walk starts from a call and takes small steps. While the call fails, each step is a repair that
// its message suggests, and is kept if it leads to a rarer error, which is most often a later
// check. Once the call works, each step breaks one condition of it.
#pragma once

#include "harness/campaign/program_source.h"
#include "harness/generator/error_clues.h"

namespace bindsan {

class CallWalk {
 public:
  // The model's front end is FrontEnd::Schemas.
  CallWalk(const Api& api, SearchState& state, ProgramSource& source, Random& random);

  Program next();
  // What has come of the latest program.
  void note(const Program& program, const Run& run);

  // Queues the arguments of a call that has crashed for the function's relatives.
  void pass_on(const Program& program, size_t call);

 private:
  std::optional<Program> from(const Shelf& shelf);
  std::optional<Program> fresh_call(int function);
  std::optional<Program> like(Program model, int function);
  std::optional<Program> start_for(int function);
  void begin();
  Program step();
  void add_backward_pass(Program& program);
  void shelve(Shelf& shelf, const Program& program);
  void note_success(const Program& program);
  void note_error(const Program& program, std::string_view message);

  const Api& api_;
  SearchState& state_;
  ProgramSource& source_;
  Random& random_;
  std::vector<std::vector<int>> relatives_;

  int function_ = kNone;
  int steps_left_ = 0;
  size_t subject_ = 0;  // The index of the walk's call in the latest program.
  Program current_;     // It ends with that call.
  enum class Standing : uint8_t { Untried, Fails, Works } standing_ = Standing::Untried;
  // Of the current call, if it fails.
  ErrorClues clues_;
  uint64_t check_ = 0;
  // The call that worked, while one that was made from it is being repaired.
  Program working_;
  int detour_left_ = 0;
};

}  // namespace bindsan
