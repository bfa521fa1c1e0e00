// Makes new valid programs from old ones.
//
// Every mutation copies the calls before some point into a draft, does something there, and then
// copies those of the remaining calls that are still valid.
#pragma once

#include "harness/generator/generator.h"

namespace bindsan {

class Mutator {
 public:
  // With `misuse`, programs also pass stale, null and wrongly typed handles.
  Mutator(const Api& api, const Experience& experience, Random& random, bool misuse)
      : api_(api),
        experience_(experience),
        random_(random),
        misuse_(misuse),
        generator_(api, experience, random) {}

  Generator& generator() { return generator_; }

  // Calls of resting functions are left out.
  Program mutate(const Program& program);
  // `second` comes after some of `first`, and takes handles from it.
  Program cross(const Program& first, const Program& second);
  // A call of `function` after `program`, on a handle that it leaves. Nothing if none fits.
  std::optional<Program> extend(const Program& program, int function);
  // One that makes or uses a type of handle that `function` needs, or kNone.
  int choose_forerunner(int function);

 private:
  Program mutate_once(const Program& program);
  void copy_call(Draft& draft, const Call& call) const;
  void change_argument(Draft& draft, Call call);
  void change_value(Draft& draft, const Type& type, Value& value, Theme theme);
  void resize_array(const Type& type, Value& value);
  void insert_call(Draft& draft);
  void insert_misuse(Draft& draft, const Call& model);
  void fail_allocation(Draft& draft, Call call);
  Program change_everywhere(Program program);

  const Api& api_;
  const Experience& experience_;
  Random& random_;
  bool misuse_;
  Generator generator_;
};

}  // namespace bindsan
