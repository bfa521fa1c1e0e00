#include "harness/infer/source/symbolic.h"

namespace bindsan {

Number exactly(const Polynomial& value) {
  return value.is_modest() ? Number({value, value}) : std::nullopt;
}

Number calculate(const Number& left, const std::string& op, const Number& right) {
  if (!left || !right) return std::nullopt;
  Number result;
  if (op == "+") result = {left->low + right->low, left->high + right->high};
  if (op == "-") result = {left->low - right->high, left->high - right->low};
  if (op == "*") result = {left->low * right->low, left->high * right->high};
  return result && result->low.is_modest() && result->high.is_modest() ? result : std::nullopt;
}

Symbolic Symbolic::of_subject(const std::string& subject, const CType& type,
                              const std::string& root) {
  Symbolic value = from(Origin::Borrowed);
  value.subject = subject;
  value.type = &type;
  value.root = root;
  if (type.kind == CType::Kind::Pointer) {
    value.number = exactly(Polynomial(0));
  } else if (type.is_integer() || type.kind == CType::Kind::Bool) {
    value.influences = {subject};
    if (!subject.ends_with("[]")) value.number = exactly(Polynomial(subject));
  }
  return value;
}

void Symbolic::join(const Symbolic& other) {
  if (other.is_null) return;
  if (is_null) {
    *this = other;
    return;
  }
  if (subject.empty() && other.is_pointer_subject()) {
    subject = other.subject;
    type = other.type;
    number = other.number;
  } else if (number != other.number && !(is_pointer_subject() && other.subject.empty())) {
    number.reset();
  }
  provenance.join(other.provenance);
  allocations.insert(other.allocations.begin(), other.allocations.end());
  influences.insert(other.influences.begin(), other.influences.end());
  if (root.empty()) root = other.root;
  if (view.empty()) view = other.view;
}

}  // namespace bindsan
