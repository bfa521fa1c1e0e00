// What makes a program valid: well-typed arguments, and handles used as a correct host uses them.
#pragma once

#include <string>
#include <vector>

#include "harness/api/model.h"
#include "harness/program/program.h"

namespace bindsan {

struct Variable {
  int handle = kNone;  // kNone if the variable is not defined.
  int variant = kNone;
  bool is_owned = false;
  bool is_live = false;
  int parent = kNone;  // The variable that must outlive it.
};

// The variables after some calls of a program.
class Scope {
 public:
  explicit Scope(const Api& api) : api_(&api) {}

  // Why `call` cannot come next; empty if it can.
  std::string check(const Call& call) const;
  // `call` has passed check().
  void apply(const Call& call);

  const List<Variable>& variables() const { return variables_; }
  bool is_defined(int variable) const;
  bool is_live(int variable) const { return is_defined(variable) && variables_[variable].is_live; }
  // Whether a correct host could pass the variable as a handle of that type now.
  bool fits(int variable, const Type& type) const;

 private:
  std::string check_record(const std::vector<Param>& params, const List<Value>& values,
                           bool misuse) const;
  std::string check_value(const Type& type, const Value& value, bool misuse) const;
  std::string check_handle(const Type& type, const Value& value, bool misuse) const;
  std::string check_list(const Type& type, const Value& value, bool misuse) const;
  std::string check_consumption(const Call& call) const;
  std::string check_arenas(const Call& call) const;
  std::string check_results(const Call& call) const;
  bool has_owned_dependent(int variable) const;
  void end(int variable);

  const Api* api_;
  List<Variable> variables_;
};

// Why the program is invalid; empty if it is valid.
std::string validate(const Api& api, const Program& program);

// A line for each call, with a character for each variable: '+' where it is made, 'o' where it is
// used, 'x' where its life ends, '|' where it only lives, and ' ' otherwise.
std::string draw_handle_lives(const Api& api, const Program& program);

// Drops each call that the calls before it do not allow, such as after a call was removed.
void repair(const Api& api, Program& program);

}  // namespace bindsan
