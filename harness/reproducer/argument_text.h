// Writes the arguments of one call, and the declarations that they need.
#pragma once

#include <string>
#include <vector>

#include "harness/program/program.h"
#include "harness/reproducer/source.h"

namespace bindsan {

// The parameters of a call, or the fields of a struct, with their values.
class ArgumentText final : private ExpressionInputs {
 public:
  // `variables` has the name of each variable of the program.
  ArgumentText(ReproducerSource& source, const std::vector<std::string>& variables,
               const std::vector<Param>& params, const List<Value>& values, bool misuse);

  // Writes the declarations, and returns an expression for each parameter.
  std::vector<std::string> write();

  // The variable that holds an output, an error, or what an allocator has handed out.
  const std::string& local(size_t param) const { return locals_[param]; }
  // The number of elements of an array among the parameters or their outputs.
  std::string count_of(const Type& array);
  // What the host does as soon as the call has returned.
  const std::vector<std::string>& after_call() const { return after_call_; }

 private:
  std::string parameter(size_t index);
  std::string value(size_t index, const Type& type, const Value& value);
  std::string array(size_t index, const Type& type, const Value& value);
  std::string text(size_t index, const Type& type, std::string_view bytes, bool is_terminated);
  std::string file(size_t index, const Type& type, const Value& value);
  std::string record(size_t index, const Type& type, const Value& value);
  std::string pointer(size_t index, const Type& type, const Value& value);
  std::string output(size_t index);
  std::string lent(size_t index, const Type& type, const std::string& element,
                   const std::string& items, const std::string& count);
  std::string expression(const Expression& expression);

  std::optional<int64_t> integer(int param) override;
  std::vector<int64_t> integers(int param) override;
  std::optional<int64_t> item_size(int param) override;
  std::optional<int64_t> query(int /*function*/, int /*param*/) override { return std::nullopt; }

  ReproducerSource& source_;
  const std::vector<std::string>& variables_;
  const std::vector<Param>& params_;
  const List<Value>& values_;
  bool misuse_;
  std::vector<std::string> locals_;
  std::vector<std::vector<std::string>> on_delete_;  // For each deleter, what it ends.
  std::vector<std::string> after_call_;
};

}  // namespace bindsan
