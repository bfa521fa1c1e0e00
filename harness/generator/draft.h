#pragma once

#include <string_view>
#include <vector>

#include "harness/generator/values.h"
#include "harness/program/scope.h"

namespace bindsan {

// A program that is being written. It is valid at all times, since it takes no other calls.
class Draft {
 public:
  // New variables are numbered from `first_variable`.
  explicit Draft(const Api& api, int first_variable = 0)
      : api_(api), scope_(api), next_variable_(first_variable) {}

  // False if the call is not valid here, or the program is full.
  bool add(Call call);
  // Gives a new variable to each of the call's single results, and to so many listed ones.
  void name_results(Call& call, size_t listed = 1);

  const Scope& scope() const { return scope_; }
  const List<Call>& calls() const { return program_.calls; }
  List<int> variables_that_fit(const Type& type) const;
  List<int> live_variables() const;
  // Those that its calls are given. They last until it changes.
  List<std::string_view> strings() const;
  // The shape, dtype and device that a variable was made with, or that its first input was. It is a
  // guess.
  const Theme& likeness(int variable) const { return likenesses_[variable]; }
  // The same for the results of a call that could come next.
  Theme likeness_of(const Call& call) const;

  // The latest number of elements that a call was told, or zero. Labels must be as many as rows.
  int64_t latest_count() const { return latest_count_; }

  Program finish();

 private:
  const Api& api_;
  Program program_;
  Scope scope_;
  int next_variable_;
  int64_t latest_count_ = 0;
  List<Theme> likenesses_;
};

}  // namespace bindsan
