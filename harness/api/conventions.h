// Applies a profile's rules to the C types of one function.
#pragma once

#include <stdexcept>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/api/model.h"
#include "harness/api/profile.h"

namespace bindsan {

// The rules do not say enough to call a function safely. The message is the reason to skip it.
class Unmodelled : public std::runtime_error {
 public:
  // `blocker` is the reason in words that fit every function with the same need.
  explicit Unmodelled(const std::string& reason, std::string blocker = "")
      : std::runtime_error(reason), blocker_(std::move(blocker)) {}
  std::string blocker() const { return blocker_.empty() ? what() : blocker_; }

 private:
  std::string blocker_;
};

// The settings of the rules that select the function as a whole.
Settings function_settings(const std::string& name, const Profile& profile);

// Fills in the parameters, result and precondition of `function`. `api` already has its handle
// types, code sets and function names. Throws Unmodelled, or InputError for a rule that is wrong.
void apply_conventions(const Declaration& declaration, const Profile& profile, const Api& api,
                       Function& function);

// An error is a String, an Int that is a code, or the Address of an object.
Type error_type(const CType& c);

}  // namespace bindsan
