// Walk: calls. Those of the binding's own functions are followed. Of the others, only the standard
// library's are known, and the rest are judged by their form and the names of their parameters.
#include <algorithm>
#include <array>

#include "harness/infer/cues.h"
#include "harness/infer/source/walk.h"

namespace bindsan {
namespace {

constexpr int kNoArgument = -1;

// The numbers are those of arguments.
struct Transfer {
  std::string_view name;
  int written;
  int read;
  int count;  // Of what the pointer points to, as the function takes it.
};

constexpr auto kTransfers = std::to_array<Transfer>({{"memcpy", 0, 1, 2},
                                                     {"memmove", 0, 1, 2},
                                                     {"memset", 0, kNoArgument, 2},
                                                     {"strncpy", 0, kNoArgument, 2},
                                                     {"snprintf", 0, kNoArgument, 1},
                                                     {"strcpy", 0, kNoArgument, kNoArgument},
                                                     {"sprintf", 0, kNoArgument, kNoArgument},
                                                     {"copy_n", 2, 0, 1},
                                                     {"fill_n", 0, kNoArgument, 1}});

bool is_one_of(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

Number bytes_of(const Number& count, const Node& pointer) {
  return calculate(count, "*", exactly(Polynomial(pointer.stride)));
}

Symbolic allocated(const Node& node, Origin origin, Symbolic contents = {}) {
  contents.provenance.origins = {origin};
  return {.provenance = std::move(contents.provenance), .allocations = {&node}};
}

// What can be said of the result of a call that is not followed.
Symbolic result_of(const Node& call, const std::vector<Symbolic>& arguments) {
  Symbolic result = Symbolic::from(Origin::Unknown);
  const bool makes = call.op == Op::Construct || call.op == Op::New || has_word(call.name, "make");
  if (makes && !call.type.empty()) result.provenance.classes = {call.type};
  for (const Symbolic& argument : arguments) {
    result.influences.insert(argument.influences.begin(), argument.influences.end());
    if (makes || (call.op == Op::MethodCall && &argument == arguments.data())) {
      result.provenance.join({.classes = argument.provenance.classes});
    }
  }
  if (call.op == Op::New) {
    return allocated(call, call.name == "new" ? Origin::New : Origin::NewArray, result);
  }
  if (arguments.empty()) return result;
  const Symbolic& first = arguments.front();
  if (call.op == Op::Construct) {
    result.view = first.subject_or_view();
    if (arguments.size() == 1 && !first.is_pointer_subject()) result.number = first.number;
  } else if (call.op == Op::MethodCall) {
    if (call.name == "release" && call.stride > 0) return allocated(call, Origin::New, result);
    result.root = first.root;
    result.provenance.global = first.provenance.global;
    if (call.name == "operator bool") result.downcast = first.downcast;
    if (is_one_of(call.name, {"c_str", "get", "what"}) || has_word(call.name, "operator") ||
        call.name.ends_with("data") || call.name.ends_with("data_ptr")) {
      result.provenance.origins = {Origin::Borrowed};
    }
  }
  return result;
}

}  // namespace

Symbolic Walk::call(const Node& node) {
  std::vector<Symbolic> arguments;
  arguments.reserve(node.children.size());
  for (const Node& child : node.children) {
    if (node.name == "tie") {
      assign(child, Symbolic::from(Origin::Unknown));
    } else {
      arguments.push_back(evaluate(child));
    }
  }
  facts_.counts_references |= has_word(node.name, "ref,incref,retain") || node.name == "fetch_add";
  const bool is_method = node.op == Op::MethodCall;
  // A lambda stands for its result.
  if (is_method && node.name == "operator()" && !node.callee.empty() && arguments.size() == 1) {
    return arguments.front();
  }
  const Node* body = body_to_follow(node);
  if (body == nullptr) {
    std::optional<Symbolic> result = call_standard(node, arguments);
    return result ? std::move(*result) : call_unseen(node, arguments);
  }

  ++calls_followed_;
  Frame callee;
  std::set<std::string> influences;
  for (int64_t i = 0; i < std::ssize(arguments); ++i) {
    influences.insert(arguments[i].influences.begin(), arguments[i].influences.end());
    if (is_method && i == 0) {
      callee.self = {.provenance = arguments[0].provenance, .root = arguments[0].root};
    } else {
      callee.variables[is_method ? i - 1 : i] = std::move(arguments[i]);
    }
  }
  Symbolic result = run_body(*body, std::move(callee));
  if (node.stride == 0) result.influences.merge(influences);
  return result;
}

const Node* Walk::body_to_follow(const Node& call) const {
  constexpr size_t kDeepest = 8;
  constexpr size_t kMostCalls = 2000;
  const auto found = implementation_.functions.find(call.callee);
  if (found == implementation_.functions.end() || call.op == Op::Construct ||
      call.name == "operator()" || frames_.size() >= kDeepest || calls_followed_ >= kMostCalls) {
    return nullptr;
  }
  const Node* body = &found->second.body;
  return std::ranges::count(frames_, body, &Frame::body) == 0 ? body : nullptr;
}

Symbolic Walk::call_back(const Node& node) {
  if (node.children.empty()) return Symbolic::from(Origin::Unknown);
  const Symbolic callback = evaluate(node.children[0]);
  const bool is_passed =
      callback.type != nullptr && callback.type->points_to(CType::Kind::Function);
  for (size_t i = 1; i < node.children.size(); ++i) {
    const Symbolic argument = evaluate(node.children[i]);
    if (is_passed && i < callback.type->pointee().members.size()) {
      const std::string& name = callback.type->pointee().members[i - 1].name;
      facts_.arguments[callback.subject + "." + name].given.join(argument.provenance);
    }
    if (argument.is_pointer_subject()) about(argument).escapes = true;
  }
  if (!is_passed) return Symbolic::from(Origin::Unknown);
  note_use(callback);
  Symbolic result = Symbolic::of_subject(callback.subject + "()",
                                         callback.type->pointee().members.back().type, "");
  result.provenance.origins = {Origin::Unknown};
  return result;
}

std::optional<Symbolic> Walk::call_standard(const Node& node,
                                            const std::vector<Symbolic>& arguments) {
  if (node.op != Op::Call || arguments.empty()) return std::nullopt;
  const std::string& name = node.name;
  if (name == "free") {
    note_freed(arguments[0]);
    return Symbolic();
  }
  if (is_one_of(name, {"malloc", "calloc", "realloc", "aligned_alloc", "strdup", "strndup"})) {
    call_unseen(node, arguments);
    return allocated(node, Origin::Malloc);
  }
  if (name == "min" && arguments.size() == 2) {
    const Number& limit = arguments[arguments[0].number ? 0 : 1].number;
    return Symbolic{.number = limit ? Number({Polynomial(0), limit->high}) : std::nullopt};
  }
  if (name == "strcmp" && node.children.back().op == Op::Text) {
    const std::string& quoted = node.children.back().name;
    if (quoted.size() >= 2 && quoted.find('\\') == std::string::npos) {
      about(arguments[0]).compared_texts.insert(quoted.substr(1, quoted.size() - 2));
    }
  }
  const auto* const transfer = std::ranges::find(kTransfers, name, &Transfer::name);
  if (transfer == kTransfers.end() ||
      std::max({transfer->written, transfer->read, transfer->count}) >= std::ssize(arguments)) {
    return std::nullopt;
  }
  const Number count =
      transfer->count == kNoArgument ? Number() : arguments[transfer->count].number;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (i == transfer->written || i == transfer->read) {
      access(arguments[i], bytes_of(count, node.children[i]), i == transfer->written);
    } else if (arguments[i].is_pointer_subject()) {
      note_use(arguments[i]);
    }
  }
  return arguments[transfer->written];
}

Symbolic Walk::call_unseen(const Node& node, const std::vector<Symbolic>& arguments) {
  const bool may_keep = node.op == Op::Construct || node.op == Op::MethodCall;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Symbolic& argument = arguments[i];
    note_unseen(argument, {.callee = node.name, .parameter = node.children[i].parameter});
    if (may_keep && node.children[i].stride > 0) {
      kept_allocations_.insert(argument.allocations.begin(), argument.allocations.end());
    }
    if (!argument.is_pointer_subject()) continue;
    if (const size_t used = read_span(node, arguments, i); used > 0) {
      i += used - 1;
      continue;
    }
    note_use(argument);
    about(argument).escapes = true;
    about(argument).is_stored |= node.op == Op::Construct && !node.callee.empty();
  }
  note_wrapping(node, arguments);
  return result_of(node, arguments);
}

// A pointer with a count or an end after it. Returns how many arguments that took, if any.
size_t Walk::read_span(const Node& node, const std::vector<Symbolic>& arguments, size_t index) {
  const Symbolic& start = arguments[index];
  const bool is_algorithm = node.op == Op::Call && is_one_of(node.name, {"copy", "transform"});
  if (is_algorithm && index == 2) {
    const bool is_known = !arguments[0].subject.empty() && node.children[0].stride > 0;
    const Number bytes = calculate(arguments[1].number, "-", arguments[0].number);
    const auto count =
        is_known && bytes ? bytes->high.divided_by(node.children[0].stride) : std::nullopt;
    access(start, bytes_of(count ? exactly(*count) : Number(), node.children[2]), true);
    return 1;
  }
  if (index + 1 == arguments.size()) return 0;
  const Symbolic& next = arguments[index + 1];
  if (next.subject == start.subject && next.number != start.number) {
    access(next, exactly(Polynomial(0)), is_one_of(node.name, {"fill", "iota", "generate"}));
    about(start).may_be_written_unseen |=
        node.op == Op::Construct && node.children[index].is_writable;
    return 2;
  }
  const Node& count = node.children[index + 1];
  const bool takes_span = node.op == Op::Construct || is_one_of(node.name, {"assign", "append"});
  // An inherited constructor has no names for its parameters.
  const bool is_count = count.parameter.empty()
                            ? next.number.has_value()
                            : has_word(count.parameter, "n,len,length,size,count");
  if (!takes_span || count.stride > 0 || !is_count) return 0;
  access(start, bytes_of(next.number, node.children[index]), /*is_write=*/false);
  about(start).may_be_written_unseen |= node.children[index].is_writable;
  return 2;
}

void Walk::note_wrapping(const Node& node, const std::vector<Symbolic>& arguments) {
  if (arguments.empty() || !arguments[0].is_pointer_subject() || !arguments[0].number) return;
  Wrapping wrapping{.offset = arguments[0].number->high};
  for (size_t i = 1; i < arguments.size(); ++i) {
    const Symbolic& argument = arguments[i];
    const std::string& parameter = node.children[i].parameter;
    if (has_word(parameter, "sizes,shape,dims")) {
      if (argument.number && argument.subject.empty()) {
        wrapping.count = argument.number->high;
      } else {
        wrapping.shape = argument.subject_or_view();
      }
    } else if (has_word(parameter, "strides")) {
      wrapping.has_strides = true;
      wrapping.strides = argument.subject_or_view();
    } else if (has_word(parameter, "deleter")) {
      wrapping.deleter = argument.subject_or_view();
    }
    wrapping.companions.insert(argument.influences.begin(), argument.influences.end());
  }
  if (wrapping.count || !wrapping.shape.empty()) about(arguments[0]).wrapping = wrapping;
}

}  // namespace bindsan
