// Pairs pointers with the integers that say how long they are.
#pragma once

#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/infer/cues.h"
#include "harness/infer/inferred_rule.h"

namespace bindsan {

struct ArrayLength {
  std::string text;  // A parameter or an expression. Empty if there is none.
  bool in_bytes = false;
  bool in_elements = false;  // Even if the array is untyped.
  bool is_declared = false;  // By an annotation or an array type.
  Certainty certainty = Certainty::Named;

  Reading settings() const;
};

// Of an array that the host passes or provides. `comment` is that of its function.
ArrayLength length_of_param(const std::vector<CField>& fields, size_t index, const Prose& comment);

// Of an array that the function returns, or points an out-parameter to.
ArrayLength length_of_received(const std::vector<CField>& fields, size_t index);

// The declared length of the array that `count` is named for, or zero.
int64_t room_for(const std::vector<CField>& fields, const CField& count);

bool is_unnamed(const std::vector<CField>& fields, size_t index);

// Whether it is an integer that counts something, such as `n_dims` or `ninputs`.
bool is_count(const CField& field);
bool is_count_name(const std::string& name);
bool counts_rows(const CField& field);
bool counts_columns(const CField& field);

// Whether it has the offsets at which the rows or columns of a sparse matrix start.
bool holds_sparse_offsets(const CField& field);

// Whether a name suggests several values and not one.
bool is_plural(const std::string& name);

}  // namespace bindsan
