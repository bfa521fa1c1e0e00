#pragma once

#include <string>
#include <vector>

#include "harness/api/call_plan.h"
#include "harness/program/program.h"

namespace bindsan {

// The plan of a call, as far as a program's values tell it with nothing run.
class StatedCall final : public CallPlan {
 public:
  // `files` has the content of each of Api::files. There may be fewer values than fields of a
  // struct, and then it is `own_size` bytes long.
  StatedCall(const Api& api, const std::vector<std::string>& files,
             const std::vector<Param>& params, const List<Value>& values, size_t own_size = 0);

  StatedCall fields_of(const Type& type, const Value& value) const;
  const Value& value(int param) const { return values_[param]; }

  // False if the executor would leave the call out, whatever the binding does.
  bool is_possible(const Expression* precondition = nullptr);
  // Whether only running can tell its value.
  bool is_open(const Expression& expression);
  // For an array, a string or the content of a file.
  std::optional<Block> block_of(const Type& type, const Value& value);

  std::optional<int64_t> query(int /*function*/, int /*param*/) override { return open(); }

 protected:
  std::optional<int64_t> number_in(int param) override;
  const Dtype* dtype_in(int param) override;
  std::optional<int64_t> age_of_handle_in(int /*param*/) override { return open(); }
  std::optional<size_t> count_in(int param) override;
  int64_t element_in(int param, size_t index) override;

 private:
  bool is_member_possible(int param);
  std::nullopt_t open();
  int64_t number_of(const Type& type, const Value& value) const;
  int64_t told_to(int param);

  const Api& api_;
  const std::vector<std::string>& files_;
  const List<Value>& values_;
  size_t own_size_;
  bool has_met_open_value_ = false;
};

}  // namespace bindsan
