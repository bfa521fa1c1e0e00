// The oracles that compare the results of two runs of a program: with other bytes in fresh memory,
// and on the base library.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/triage/base.h"

namespace bindsan {

// For one thread.
class Differences {
 public:
  struct Difference {
    Evidence evidence;
    std::string value;
    std::string other_value;
    bool is_old = false;  // The base library reads uninitialised memory there too.
  };

  // `base` may be null.
  Differences(const Api& api, Runner& runner, Base* base)
      : api_(api), runner_(runner), base_(base) {}

  // A quick look, in processes that have run other programs. The program reads its tensors.
  std::optional<Difference> suspect(const Program& program);
  // With the block that is unset, if that is its cause, and the function that has allocated it.
  Evidence located(Difference suspected);
  // Nothing unless fresh processes bear it out every time.
  std::optional<Difference> confirm(const Difference& suspected, bool minimizes);

 private:
  // The last two take a fresh process for each run.
  enum class Care : uint8_t { None, Fresh, WithoutNoise };

  struct Side {
    Runner& runner;
    Fill fill;
  };

  Side other_side(std::string_view kind);
  std::optional<Difference> compare(std::string_view kind, const Program& program,
                                    const Execution& usual, const Execution& other) const;
  std::optional<Difference> compare(std::string_view kind, const Program& program,
                                    const Side& usual, const Side& other,
                                    Care care = Care::None) const;
  int function_behind(std::string_view kind, const Program& program, size_t call) const;
  bool is_steady(const Difference& difference);
  void find_unset_block(Difference& difference);

  const Api& api_;
  Runner& runner_;
  Base* base_;
  // How often a result that varies by itself has seemed to differ, by the function that would be
  // named and the one that gives the result.
  std::map<std::pair<int, int>, uint64_t> false_alarms_;
};

}  // namespace bindsan
