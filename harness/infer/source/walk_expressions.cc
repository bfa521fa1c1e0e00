// Walk: arithmetic, casts, and what is read and written through pointers.
#include <algorithm>

#include "harness/api/model.h"
#include "harness/infer/source/walk.h"

namespace bindsan {
namespace {

Number scaled(const Number& count, int64_t size) {
  return calculate(count, "*", exactly(Polynomial(size)));
}

// A part of an object, about which no facts are kept.
Symbolic part_of(const Symbolic& whole) {
  const bool is_lasting = whole.provenance.is_only({Origin::Borrowed, Origin::Static});
  Symbolic part = Symbolic::from(is_lasting ? Origin::Borrowed : Origin::Unknown);
  part.provenance.global = whole.provenance.global;
  part.root = whole.root;
  return part;
}

Symbolic combined(Symbolic left, const Node& node, Symbolic right) {
  const int64_t stride = node.children[0].stride;
  if (stride > 0 && node.children[1].stride == 0) {
    left.number = calculate(left.number, node.name, scaled(right.number, stride));
    return left;
  }
  Symbolic result = Symbolic::from(Origin::Unknown);
  if (stride == 0 && node.children[1].stride == 0) {
    result.number = calculate(left.number, node.name, right.number);
  }
  result.influences = std::move(left.influences);
  result.influences.merge(right.influences);
  return result;
}

}  // namespace

Symbolic Walk::evaluate_expression(const Node& node) {
  switch (node.op) {
    case Op::Variable: {
      const auto found = frame().variables.find(node.value);
      return found == frame().variables.end() ? Symbolic::from(Origin::Unknown) : found->second;
    }
    case Op::Global:
      return {.provenance = {.origins = {Origin::Static}, .global = node.name}};
    case Op::This:
      return frame().self;
    case Op::Integer:
      return {.number = exactly(Polynomial(node.value))};
    case Op::Text:
      return Symbolic::from(Origin::Static);
    case Op::Null:
      return {.is_null = true};
    case Op::Assign: {
      Symbolic value = evaluate(node.children[1]);
      assign(node.children[0], value);
      return value;
    }
    case Op::Update:
      return update(node);
    case Op::Binary:
      return evaluate_binary(node);
    case Op::Not:
      return {.influences = evaluate(node.children[0]).influences};
    case Op::Index:
      return load(node);
    case Op::Address:
      return address_of(node.children[0]);
    case Op::Field:
      return field(node);
    case Op::EnumCast:
    case Op::Downcast:
    case Op::OpaqueCast:
      return evaluate_cast(node);
    case Op::CallBack:
      return call_back(node);
    case Op::Delete:
      note_freed(evaluate(node.children[0]));
      return {};
    default:
      return call(node);
  }
}

Symbolic Walk::evaluate_binary(const Node& node) {
  if (node.name == "&&" || node.name == "||") {
    test(node);
    return {};
  }
  Symbolic left = evaluate(node.children[0]);
  Symbolic right = evaluate(node.children[1]);
  if (node.name == ",") return right;
  if (node.name == "==" || node.name == "!=") return compare(node, left, right);
  const bool is_arithmetic = node.name == "+" || node.name == "-" || node.stride == 0;
  if (!is_arithmetic || (node.stride == 0 && left.is_pointer_subject())) return {};
  return combined(std::move(left), node, std::move(right));
}

Symbolic Walk::compare(const Node& node, const Symbolic& left, const Symbolic& right) {
  Symbolic result{.influences = left.influences};
  result.influences.insert(right.influences.begin(), right.influences.end());
  for (const auto& [value, other] :
       {std::pair(&left, &node.children[1]), std::pair(&right, node.children.data())}) {
    if (other->op == Op::Integer) about(*value).compared_numbers.insert(other->value);
  }
  return result;
}

Symbolic Walk::evaluate_cast(const Node& node) {
  Symbolic value = evaluate(node.children[0]);
  if (node.op == Op::EnumCast) {
    about(value).enum_type = node.type;
    return value;
  }
  if (value.type != nullptr && value.type->is_integer()) {
    Disguise disguise{.type = node.type};
    if (frame().switch_case) disguise = {node.type, frame().switch_subject, *frame().switch_case};
    if (!about(value).disguise) about(value).disguise = disguise;
    about(value).downcasts.insert(node.type);
    return Symbolic::from(Origin::Unknown);
  }
  if (node.op == Op::OpaqueCast && value.is_pointer_subject()) {
    about(value).downcasts.insert(node.type);
  }
  if (node.op == Op::Downcast) {
    facts_.arguments[value.root].downcasts.insert(node.type);
    value.downcast = node.type;
  }
  return value;
}

Symbolic Walk::pointer_to(const Node& element) {
  Symbolic pointer = evaluate(element.children[0]);
  const Number offset = scaled(evaluate(element.children[1]).number, element.value);
  pointer.number = calculate(pointer.number, "+", offset);
  return pointer;
}

Symbolic Walk::load(const Node& element) {
  Symbolic pointer = pointer_to(element);
  if (!pointer.is_pointer_subject()) {
    Symbolic object = part_of(pointer);
    if (element.stride == 0) object.provenance.classes = pointer.provenance.classes;
    return object;
  }
  if (pointer.type->points_to(CType::Kind::Function)) return pointer;
  about(pointer).is_cast_to_numbers |= pointer.type->points_to(CType::Kind::Void);
  access(pointer, exactly(Polynomial(element.value)), /*is_write=*/false);
  return Symbolic::of_subject(pointer.subject + "[]", pointer.type->pointee(), pointer.root);
}

Symbolic Walk::field(const Node& node) {
  const Symbolic object = evaluate(node.children[0]);
  const CType* record = object.type;
  if (record != nullptr && record->kind == CType::Kind::Record && !record->names.empty()) {
    if (const int index = index_by_name(record->members, node.name); index != kNone) {
      return Symbolic::of_subject(record->names.front() + "." + node.name,
                                  record->members[index].type, object.root);
    }
  }
  return part_of(object);
}

Symbolic Walk::address_of(const Node& place) {
  if (place.op == Op::Index) return pointer_to(place);

  if (place.op != Op::Variable) return part_of(evaluate(place));
  // Whoever gets the address may change the variable.
  Symbolic& variable = frame().variables[place.value];
  Symbolic address = part_of(variable);
  if (variable.is_pointer_subject()) {
    about(variable).escapes = true;
  } else {
    variable.number.reset();
  }
  variable.join(Symbolic::from(Origin::Unknown));
  return address;
}

void Walk::assign(const Node& place, const Symbolic& value) {
  if (place.op == Op::Variable) {
    Symbolic& variable = frame().variables[place.value];
    if (path_.is_in_branch || path_.is_in_loop || place.stride > 0) {
      join(variable, value);
    } else {
      variable = value;
    }
    return;
  }
  if (place.op == Op::Index) {
    const Symbolic pointer = pointer_to(place);
    if (pointer.is_pointer_subject()) {
      access(pointer, exactly(Polynomial(place.value)), /*is_write=*/true);
      about(pointer).given.join(value.provenance);
      return;
    }
  } else if (place.op != Op::Global) {
    evaluate(place);
  } else if (path_.is_in_handler) {
    facts_.globals_set_on_failure[place.name].join(value.provenance);
  } else {
    facts_.globals_set_otherwise.insert(place.name);
  }
  if (place.stride > 0) note_kept(value);
}

Symbolic Walk::update(const Node& node) {
  const Node& place = node.children[0];
  const Symbolic old = evaluate(place);
  Symbolic operand = evaluate(node.children[1]);
  if (place.op != Op::Variable) {
    facts_.counts_references |= place.op == Op::Field && node.name == "+";
    assign(place, {});
    return Symbolic::from(Origin::Unknown);
  }
  if (path_.is_in_loop && node.name == "*") {
    const bool is_item = operand.subject == operand.root + "[]";
    operand.number = is_item ? exactly(Polynomial("product(" + operand.root + ")")) : std::nullopt;
  }
  Symbolic changed = combined(old, node, std::move(operand));
  if (path_.is_in_branch && node.name != "*") changed.number.reset();
  frame().variables[place.value] = changed;
  // Whether it is ++p or p++ is not known, and an index that is too large does less harm.
  return changed;
}

void Walk::access(const Symbolic& pointer, const Number& bytes, bool is_write) {
  if (!pointer.is_pointer_subject()) return;
  note_use(pointer);
  reads_ += is_write ? 0 : 1;
  const Number end = calculate(pointer.number, "+", bytes);
  about(pointer).accesses.push_back({.end = end ? std::optional(end->high) : std::nullopt,
                                     .is_write = is_write,
                                     .is_in_branch = path_.is_in_branch,
                                     .is_selective = path_.is_selective,
                                     .is_on_request = path_.is_on_request});
}

void Walk::note_use(const Symbolic& pointer) {
  if (!path_.not_null.contains(pointer.subject)) about(pointer).is_used_untested = true;
}

void Walk::note_unseen(const Symbolic& value, CalleeUse use) {
  const std::string& subject = value.subject_or_view();
  facts_.arguments[subject.empty() && !value.root.empty() ? value.root + "[]" : subject]
      .uses.insert(std::move(use));
}

// A pointer that may be either of two arguments is followed as only one of them.
void Walk::join(Symbolic& value, const Symbolic& other) {
  if (value.is_pointer_subject() && other.is_pointer_subject() && value.subject != other.subject) {
    note_use(other);
    about(other).escapes = true;
  }
  value.join(other);
}

void Walk::note_kept(const Symbolic& value) {
  kept_allocations_.insert(value.allocations.begin(), value.allocations.end());
  if (value.subject.empty() && value.provenance.origins.contains(Origin::Borrowed)) {
    facts_.arguments[value.root].is_stored = true;
  }
  if (!value.is_pointer_subject()) return;
  note_use(value);
  about(value).is_stored = true;
}

void Walk::note_freed(const Symbolic& pointer) {
  Freed& freed = about(pointer).freed;
  freed = std::max(freed, path_.is_in_branch ? Freed::Sometimes : Freed::Always);
}

}  // namespace bindsan
