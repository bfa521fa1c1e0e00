// One function while its rules are being inferred. The parts that read its handles, its arrays and
// its other values share this.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/infer/inferred_rule.h"
#include "harness/infer/lengths.h"
#include "harness/infer/survey.h"

namespace bindsan {

struct FunctionReader {
  FunctionReader(const Survey& all, const Declaration& declaration);

  // The reference lasts until the next rule is added.
  InferredRule& add(const std::string& param, Reading settings,
                    Certainty certainty = Certainty::Named);
  InferredRule& guess(const std::string& param, Reading settings, std::string doubt);
  void set(const std::string& param, Reading settings) { add(param, std::move(settings)); }

  std::span<const CField> params() const { return std::span(fields).first(fields.size() - 1); }
  template <typename Predicate>
  const CField* find_param(Predicate predicate) const {
    const auto found = std::ranges::find_if(params(), predicate);
    return found == params().end() ? nullptr : &*found;
  }
  // Each is null if there is none.
  const CField* first_handle() const;
  const CField* shape() const;
  const CField* deleter() const;
  // The integer that says how the elements of the untyped buffer of that name are stored.
  const CField* dtype_for(const std::string& buffer) const;

  // A plain integer that takes the runtime's own codes of element types.
  bool is_runtime_dtype(const CField& field) const;
  bool may_be_null(const CField& field) const;
  // The macros that the comment gives as the values of an integer.
  std::vector<Macro> macros_for(const CField& field) const;

  const Survey& survey;
  const Declaration& function;
  const std::vector<CField>& fields;  // The parameters, then the result.
  Prose comment;
  std::vector<InferredRule> rules;
};

// Whether it has a SAL annotation that starts so, such as "_Out".
bool is_annotated(const CField& field, std::string_view start);

// Why it is not to be called, or null.
const char* reason_to_skip(const Survey& survey, const Declaration& function);

void read_handle_param(FunctionReader& reader, const CField& field);
void read_received_handle(FunctionReader& reader, const std::string& param, const CType& type);
// Any pointer parameter that is no handle and no callback.
void read_pointer(FunctionReader& reader, size_t index);
// For how long a buffer of a tensor's elements is lent.
void read_data_lifetime(FunctionReader& reader, size_t index);
// A handle, string, array or struct that the function gives to the host.
void read_received(FunctionReader& reader, const std::string& param, const CType& type,
                   const ArrayLength& length, bool is_item = false);
void read_struct(FunctionReader& reader, const CType& record);
// `path` names it in a rule.
void read_integer(FunctionReader& reader, const std::string& path, const CField& field);
void read_string(FunctionReader& reader, const CField& field);
void read_index_bounds(FunctionReader& reader);

// The function that takes only this handle and gives a number, and whose name `is_wanted`; or null.
const Declaration* find_query(const Survey& survey, const CField& handle,
                              const std::function<bool(const std::string&)>& is_wanted);

}  // namespace bindsan
