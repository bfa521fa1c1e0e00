// Writes the arguments of one call, and the declarations that they need.
#pragma once

#include <string>
#include <vector>

#include "harness/program/program.h"
#include "harness/reproducer/source.h"
#include "harness/reproducer/stated_call.h"

namespace bindsan {

// The parameters of a call, or the fields of a struct, with their values.
class ArgumentText {
 public:
  // `variables` has the name of each variable of the program. The call is possible.
  ArgumentText(ReproducerSource& source, const std::vector<std::string>& variables, StatedCall plan,
               bool misuse);

  // Writes the declarations, and returns an expression for each parameter.
  std::vector<std::string> write();

  // The variable that holds an output, an error, or what an allocator has handed out.
  const std::string& local(size_t param) const { return locals_[param]; }
  // The number of elements of an array among the parameters or their outputs.
  std::string count_of(const Type& array);
  std::string expression(const Expression& expression);
  size_t element_size(const Type& array) { return plan_.element_size(array).value_or(0); }
  // What the host does as soon as the call has returned.
  const std::vector<std::string>& after_call() const { return after_call_; }

 private:
  std::string parameter(size_t index);
  std::string value(size_t index, const Type& type, const Value& value);
  std::string array(size_t index, const Type& type, const Value& value);
  std::string text(size_t index, const Type& type, const Value& value);
  std::string file(size_t index, const Type& type, const Value& value);
  std::string bytes_variable(const Value& file);
  std::string given_file(size_t index, const Type& type, const Value& file);
  std::string record(size_t index, const Type& type, const Value& value);
  std::string pointer(size_t index, const Type& type, const Value& value);
  std::string output(size_t index);
  std::string lent(size_t index, const Type& type, const std::string& element,
                   const std::string& items, const std::string& count);
  std::string lent_array(size_t index, const Type& type, const std::string& items,
                         std::string slots);
  std::string element_type(const Type& array);
  std::string open_parameter(int index);

  ReproducerSource& source_;
  const std::vector<std::string>& variables_;
  StatedCall plan_;
  std::span<const Param> params_ = plan_.params();
  bool misuse_;
  std::vector<std::string> locals_;
  std::vector<std::vector<std::string>> on_delete_;  // For each deleter, what it ends.
  std::vector<std::string> after_call_;
};

}  // namespace bindsan
