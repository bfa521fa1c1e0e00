#include "harness/exec/operators.h"

#include <dlfcn.h>

#include <algorithm>

#include "harness/exec/aftermath.h"
#include "harness/exec/fresh_memory.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {

Operators::Operators(Host& host)
    : host_(host),
      plugin_(reinterpret_cast<decltype(&bindsan_operators)>(
          dlsym(open_plugin(host.api, "operators", host.binding), "bindsan_operators"))()) {
  for (const Function& function : host.api.functions) {
    operations_.push_back(plugin_->find(function.name.c_str()));
    if (operations_.back() == nullptr && function.builtin == Builtin::None &&
        !host.api.may_lack_functions) {
      throw InputError("{}: registers no operator {}; scan it again", host.binding, function.name);
    }
  }
  values_.reserve(size_t{1} << 10);  // Growing would look like a leak.
}

void Operators::release_all() const { plugin_->release_all(); }

bool Operators::convert(const Type& type, const Value& value, size_t place) {
  const bool is_code = type.kind == Kind::Code && !value.is_null();
  const size_t first_item = values_.size();
  values_.resize(first_item + value.items.size());
  values_[place] = {.tag = static_cast<BindsanValue::Tag>(value.tag),
                    .integer = is_code ? host_.api.code_sets[type.codes].codes[value.integer].value
                                       : value.integer,
                    .real = value.real,
                    .text = value.text.c_str(),
                    .items = values_.data() + first_item,
                    .size = value.tag == Value::Tag::Text ? value.text.size() : value.items.size()};
  for (size_t i = 0; i < value.items.size(); ++i) {
    const Type& member = type.kind == Kind::Array ? type.element() : type.members[i].type;
    if (!convert(member, value.items[i], first_item + i)) return false;
  }
  return value.tag != Value::Tag::Variable || plugin_->is_defined(value.variable());
}

BindsanOutcome Operators::make_tensor(const Call& call) const {
  const Type& dtypes = host_.api.functions[call.function].params[kDtype].type;
  const Dtype& dtype = *host_.api.code_sets[dtypes.codes].codes[call.args[kDtype].integer].dtype;
  List<int64_t> shape;
  for (const Value& extent : call.args[kShape].items) shape.push_back(extent.integer);
  const List<Value>& numbers = call.args[kElements].items;
  List<std::byte> elements(std::max<size_t>(numbers.size(), 1) * dtype.size());
  for (size_t i = 0; i < numbers.size(); ++i)
    dtype.encode(numbers[i].real, &elements[i * dtype.size()]);
  const BindsanTensor tensor{.dtype = values_[kDtype].integer,
                             .shape = shape.data(),
                             .rank = shape.size(),
                             .elements = elements.data(),
                             .bytes = elements.size(),
                             .form = values_[kForm].integer,
                             .device = values_[kDevice].integer,
                             .requires_gradient = values_[kRequiresGradient].integer != 0};
  return plugin_->make_tensor(&tensor, call.results.empty() ? kNone : call.results.front());
}

BindsanOutcome Operators::dispatch(const Call& call, bool describes) const {
  const Function& function = host_.api.functions[call.function];
  if (function.builtin == Builtin::Tensor) return make_tensor(call);
  if (function.builtin == Builtin::Read) return plugin_->read(call.args.front().variable());
  if (function.builtin == Builtin::Backward)
    return plugin_->differentiate(call.args.front().variable());
  // With other bytes in fresh memory, two runs of an operator may differ for that reason alone.
  const bool compares = !host_.compares_results && !function.leaves_memory_unset;
  const BindsanCall planned{.operation = operations_[call.function],
                            .arguments = values_.data(),
                            .results = call.results.data(),
                            .result_count = call.results.size(),
                            .checks_writes = function.promises.no_write && !host_.compares_results,
                            .checks_aliases = function.promises.no_alias && !host_.compares_results,
                            .checks_strides = function.promises.ignores_strides && compares,
                            .describes = describes};
  return plugin_->call(&planned);
}

void Operators::accuse(const Call& call, const BindsanOutcome& outcome) {
  const Param& param = host_.api.functions[call.function].params[outcome.argument];
  if (outcome.breach == BindsanBreach::Write) {
    host_.accuse(kinds::kUndeclaredWrite, call.function, param,
                 "changes its argument '{}', which its schema does not mark as mutable",
                 param.name);
  } else if (outcome.breach == BindsanBreach::Alias) {
    host_.accuse(kinds::kUndeclaredAlias, call.function, param,
                 "returns the memory of its argument '{}', and its schema declares no alias",
                 param.name);
  } else {
    host_.accuse(kinds::kStrideDependence, call.function,
                 "gives another result for a strided input than for its contiguous copy");
  }
}

CallRecord Operators::perform(const Call& call, CallTrace* trace, ErrorText& error) {
  const Function& function = host_.api.functions[call.function];
  CallRecord record{.function = call.function};
  // No handle of a host that calls by schema is ever stale or of the wrong type.
  if (call.misuse || (function.builtin == Builtin::None && operations_[call.function] == nullptr))
    return record;
  size_t count = 0;
  walk_arguments(host_.api, call, [&](const Type& /*type*/, const Value& /*value*/) { ++count; });
  values_.reserve(count);  // Lists point into it.
  values_.resize(call.args.size());
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (!convert(function.params[i].type, call.args[i], i)) return record;
  }

  const int answerable = host_.position.function = answerable_for(host_, call);
  host_.position.calls_started.store(host_.position.calls_started + 1, std::memory_order_relaxed);
  const bool describes_tensor =
      trace != nullptr && host_.compares_results && function.builtin == Builtin::Read;
  if (describes_tensor) host_.runtime.describe_next_tensor();
  FreshMemory::prepare_for(function);
  // Its allocations are not counted, so the search fails none: no program in Python could.
  const Interception interception({.failing_allocation = call.failing_allocation,
                                   .records_throw_stack = host_.is_diagnosing,
                                   .call = host_.position.call});
  const BindsanOutcome outcome = dispatch(call, /*describes=*/trace != nullptr);
  const Interception as_host({});
  const std::string tensor = describes_tensor ? host_.runtime.take_description() : "";
  if (function.builtin == Builtin::None) check_process(host_, answerable);
  if (outcome.has_failed) error.set(outcome.text);
  const bool has_gpu = check_gpu(host_, answerable, interception, error);
  record.outcome = has_gpu && !outcome.has_failed ? Outcome::Ok : Outcome::Error;
  record.listed_handles = outcome.listed_results;
  if (has_gpu && outcome.breach != BindsanBreach::None) accuse(call, outcome);
  // A graph of gradients may refer to itself, and then outlives its tensors.
  if (function.builtin == Builtin::Tensor && call.args[kRequiresGradient].integer != 0)
    host_.run.is_leak_excused = true;
  if (trace != nullptr) {
    trace->outcome = record.outcome;
    trace->error = first_line(error.view());
    if (!outcome.has_failed) trace->data = tensor + std::string(trim(outcome.text));
  }
  return record;
}

}  // namespace bindsan
