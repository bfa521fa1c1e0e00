// Writes the operators that are registered, in the form that operators_plugin.h describes.
#pragma once

#include <ATen/core/class_type.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <map>
#include <sstream>
#include <string>

#include "harness/runtime/operators/forms.h"

namespace bindsan::operators {

// The codes of a Scalar's type. A Number is an integer if its value is whole.
enum class ScalarKind : uint8_t { Number, Float, Bool, Complex };

inline std::string type_text(const c10::Type& type, int length = 0) {
  using enum c10::TypeKind;
  static const std::map<c10::TypeKind, const char*> kLeaves = {
      {TensorType, "tensor"},    {AnyType, "tensor"},
      {VarType, "tensor"},       {StorageType, "storage"},
      {IntType, "int"},          {SymIntType, "int"},
      {FloatType, "float"},      {SymFloatType, "float"},
      {ComplexType, "complex"},  {BoolType, "bool"},
      {SymBoolType, "bool"},     {StringType, "str"},
      {NumberType, "scalar"},    {GeneratorType, "generator"},
      {ScalarTypeType, "dtype"}, {LayoutType, "layout"},
      {DeviceObjType, "device"}, {MemoryFormatType, "memory_format"},
      {QSchemeType, "qscheme"},  {StreamObjType, "stream"}};
  if (const auto leaf = kLeaves.find(type.kind()); leaf != kLeaves.end()) return leaf->second;
  const auto inner = type.containedTypes();
  std::string text;
  switch (type.kind()) {
    case OptionalType:
      return "optional " + type_text(*type.expectRef<c10::OptionalType>().getElementType(), length);
    case ClassType:
      return "class " + type.expectRef<c10::ClassType>().name()->name();
    case ListType:
      text = "list " + std::to_string(length);
      break;
    case TupleType:
      text = "tuple " + std::to_string(inner.size());
      break;
    case DictType:
      text = "dict";
      break;
    default:
      return c10::typeKindToString(type.kind());
  }
  for (const c10::TypePtr& member : inner) text += " " + type_text(*member);
  return text;
}

inline void list_codes(std::ostream& out) {
  const auto add = [&](const char* set, const char* name, auto value, const std::string& python,
                       const char* cues = "") {
    out << "code\t" << set << '\t' << name << '\t' << static_cast<int>(value) << '\t' << python
        << '\t' << cues << '\n';
  };
  const auto add_attribute = [&](const char* set, const char* name, auto value,
                                 const char* cues = "") {
    add(set, name, value, std::string("torch.") + name, cues);
  };
  for (const NamedDtype& dtype : kDtypes) {
    if (dtype.can_be_made) add_attribute("element", dtype.name, dtype.type, dtype.cues);
    add_attribute("dtype", dtype.name, dtype.type, dtype.cues);
  }
  for (const Form& form : kForms)
    add("form", form.name, &form - kForms.data(), form.python, form.cues);
  add("place", "cpu", c10::kCPU, "\"cpu\"");
  add("place", "cuda", c10::kCUDA, "\"cuda\"");
  add("device", "cpu", c10::kCPU, "torch.device(\"cpu\")");
  add("device", "meta", c10::kMeta, "torch.device(\"meta\")");
  add("device", "cuda", c10::kCUDA, "torch.device(\"cuda\")");
  add("stream", "cpu", c10::kCPU, "torch.Stream(\"cpu\")");
  add_attribute("layout", "strided", c10::kStrided);
  add_attribute("layout", "sparse_coo", c10::kSparse);
  add_attribute("layout", "sparse_csr", c10::kSparseCsr);
  add_attribute("layout", "sparse_csc", c10::kSparseCsc);
  add_attribute("layout", "sparse_bsr", c10::kSparseBsr);
  add_attribute("layout", "sparse_bsc", c10::kSparseBsc);
  add_attribute("memory_format", "contiguous_format", c10::MemoryFormat::Contiguous);
  add_attribute("memory_format", "preserve_format", c10::MemoryFormat::Preserve);
  add_attribute("memory_format", "channels_last", c10::MemoryFormat::ChannelsLast);
  add_attribute("memory_format", "channels_last_3d", c10::MemoryFormat::ChannelsLast3d);
  add_attribute("qscheme", "per_tensor_affine", c10::kPerTensorAffine);
  add_attribute("qscheme", "per_channel_affine", c10::kPerChannelAffine);
  add("scalar", "number", ScalarKind::Number, "");
  add("scalar", "float", ScalarKind::Float, "float");
  add("scalar", "bool", ScalarKind::Bool, "bool");
  add("scalar", "complex", ScalarKind::Complex, "complex");
}

inline std::string kernels_of(const c10::OperatorHandle& operation) {
  const auto has = [&](Key key) { return operation.hasKernelForDispatchKey(key); };
  const bool is_explicit =
      has(Key::CompositeExplicitAutograd) || has(Key::CompositeExplicitAutogradNonFunctional);
  const bool is_general = is_explicit || has(Key::CompositeImplicitAutograd);
  std::string forms;
  bool runs_on_cpu = false;
  for (const Form& form : kForms) {
    const bool has_own = form.kernel != Key::Undefined && has(form.kernel);
    if (!has_own && (!is_general || form.kernel != Key::CPU)) continue;
    forms += std::string(form.name) + ",";
    runs_on_cpu = true;
  }
  if (has(Key::CUDA) || has(Key::SparseCUDA) || has(Key::SparseCsrCUDA) ||
      has(Key::QuantizedCUDA) || has(Key::NestedTensorCUDA))
    forms += "cuda,";
  if (is_general && !is_explicit && !has(Key::CPU)) forms += "composite,";
  return forms + (runs_on_cpu ? "cpu" : "");
}

// Where its kernel for the CPU is registered, or else its schema.
inline std::string origin_of(const std::string& state) {
  constexpr std::string_view kMarker = "registered at ";
  const size_t kernel = state.find("\nCPU: ");
  const size_t marker = state.find(kMarker, kernel == std::string::npos ? 0 : kernel);
  if (marker == std::string::npos) return "";
  const size_t start = marker + kMarker.size();
  return state.substr(start, std::min(state.find(" :: ", start), state.find('\n', start)) - start);
}

inline void list_operator(std::ostream& out, const std::string& name, const std::string& state,
                          const c10::OperatorHandle& operation) {
  out << "operator\t" << name << '\t' << origin_of(state) << '\t' << kernels_of(operation) << '\n';
  for (const c10::Argument& argument : operation.schema().arguments()) {
    const c10::AliasInfo* alias = argument.alias_info();
    out << "argument\t" << argument.name() << '\t'
        << type_text(*argument.real_type(), argument.N().value_or(0)) << '\t'
        << (argument.kwarg_only() ? "keyword," : "")
        << (alias != nullptr && alias->isWrite() ? "mutable," : "")
        << (argument.default_value() ? "default" : "") << '\n';
  }
  for (const c10::Argument& result : operation.schema().returns())
    out << "result\t" << type_text(*result.real_type()) << '\n';
}

// By name. An operator's state has its schema and each of its kernels.
inline std::map<std::string, std::pair<std::string, c10::OperatorHandle>> registered_operators() {
  std::map<std::string, std::pair<std::string, c10::OperatorHandle>> all;
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    if (const std::optional<c10::OperatorHandle> operation = dispatcher.findSchema(name))
      all.emplace(c10::toString(name), std::pair(operation->dumpState(), *operation));
  }
  return all;
}

}  // namespace bindsan::operators
