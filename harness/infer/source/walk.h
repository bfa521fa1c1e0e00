// Goes once through a function's body and the helpers that it calls, with what is known of each
// value in place of the value, and notes what is done with the arguments. Both sides of a branch
// are taken, and the body of a loop is taken once, with its counter as a range.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/infer/source/symbolic.h"

namespace bindsan {

using Op = Node::Op;

class Walk {
 public:
  explicit Walk(const Implementation& implementation) : implementation_(implementation) {}

  FunctionFacts read(const Declaration& function);

 private:
  enum class Ending : uint8_t { None, Jumps, Returns, ReturnsConstant, Fails };

  // What holds at the point that the walk has reached.
  struct Path {
    std::set<std::string> not_null;
    Ending ending = Ending::None;
    bool is_in_branch = false;
    bool is_in_loop = false;
    bool is_in_handler = false;
    bool is_on_request = false;
    bool is_selective = false;
  };

  struct Frame {
    const Node* body = nullptr;
    std::map<int64_t, Symbolic> variables;
    Symbolic self;
    Symbolic result{.is_null = true};
    bool has_returned = false;
    std::string switch_subject;
    std::optional<int64_t> switch_case;
  };

  struct Condition {
    std::set<std::string> not_null_if_true;
    std::set<std::string> not_null_if_false;
    bool is_null_test = false;  // And nothing else.
    bool is_request = false;
  };

  // walk_statements.cc
  Symbolic evaluate(const Node& node);
  Symbolic run_body(const Node& body, Frame frame);
  Symbolic run_in_order(const Node& node);
  Symbolic run_if(const Node& node);
  Symbolic run_branch(const Node* branch, const Condition& condition, bool holds, Path& after);
  void run_switch(const Node& node);
  void run_try(const Node& node);
  void run_return(const Node& node);
  Symbolic run_lambda(const Node& node);
  Condition test(const Node& node);
  Condition test_for_null(const Symbolic& value);

  // walk_loops.cc
  void run_loop(const Node& node);
  void forget_changed_numbers(const Node& node);
  Number bound_counter(const Node& condition, const std::map<int64_t, Symbolic>& before);
  void bound_steppers(const Node& step, const Number& rounds,
                      const std::map<int64_t, Symbolic>& before);

  // walk_expressions.cc
  Symbolic evaluate_expression(const Node& node);
  Symbolic evaluate_binary(const Node& node);
  Symbolic compare(const Node& node, const Symbolic& left, const Symbolic& right);
  Symbolic evaluate_cast(const Node& node);
  Symbolic pointer_to(const Node& element);
  Symbolic load(const Node& element);
  Symbolic field(const Node& node);
  Symbolic address_of(const Node& place);
  void assign(const Node& place, const Symbolic& value);
  Symbolic update(const Node& node);
  void access(const Symbolic& pointer, const Number& bytes, bool is_write);
  void note_use(const Symbolic& pointer);
  void note_unseen(const Symbolic& value, CalleeUse use);
  void join(Symbolic& value, const Symbolic& other);
  void note_kept(const Symbolic& value);
  void note_freed(const Symbolic& pointer);

  // walk_calls.cc
  Symbolic call(const Node& node);
  Symbolic call_back(const Node& node);
  const Node* body_to_follow(const Node& call) const;
  std::optional<Symbolic> call_standard(const Node& node, const std::vector<Symbolic>& arguments);
  Symbolic call_unseen(const Node& node, const std::vector<Symbolic>& arguments);
  size_t read_span(const Node& node, const std::vector<Symbolic>& arguments, size_t index);
  void note_wrapping(const Node& node, const std::vector<Symbolic>& arguments);

  ArgumentFacts& about(const Symbolic& value) { return facts_.arguments[value.subject]; }
  Frame& frame() { return frames_.back(); }

  const Implementation& implementation_;
  FunctionFacts facts_;
  Path path_;
  std::vector<Frame> frames_;
  std::set<const Node*> kept_allocations_;
  size_t calls_followed_ = 0;
  size_t reads_ = 0;  // Through arguments, so far.
};

}  // namespace bindsan
