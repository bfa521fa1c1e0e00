#include "harness/runtime/onnx/programs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "harness/runtime/onnx_writer.h"
#include "harness/support/protobuf.h"

namespace bindsan::onnx {
namespace {

struct StoredDtype {
  std::string_view name;  // In the profile.
  int bits;
};

// By their number in ONNX.
constexpr auto kDtypes = std::to_array<StoredDtype>({{"undefined", 0},
                                                     {"float32", 32},
                                                     {"uint8", 8},
                                                     {"int8", 8},
                                                     {"uint16", 16},
                                                     {"int16", 16},
                                                     {"int32", 32},
                                                     {"int64", 64},
                                                     {"string", 0},
                                                     {"bool", 8},
                                                     {"float16", 16},
                                                     {"float64", 64},
                                                     {"uint32", 32},
                                                     {"uint64", 64},
                                                     {"complex64", 64},
                                                     {"complex128", 128},
                                                     {"bfloat16", 16},
                                                     {"float8_e4m3fn", 8},
                                                     {"float8_e4m3fnuz", 8},
                                                     {"float8_e5m2", 8},
                                                     {"float8_e5m2fnuz", 8},
                                                     {"uint4", 4},
                                                     {"int4", 4},
                                                     {"float4_e2m1", 4},
                                                     {"undefined", 0},
                                                     {"uint2", 2},
                                                     {"int2", 2}});

// The contents of the fields with that number.
std::vector<std::string_view> all_of(std::string_view message, uint64_t number) {
  std::vector<std::string_view> found;
  for (const protobuf::Field& field : protobuf::fields_of(message)) {
    if (field.number == number) found.push_back(field.content);
  }
  return found;
}

std::string_view one_of(std::string_view message, uint64_t number) {
  const std::vector<std::string_view> found = all_of(message, number);
  return found.empty() ? "" : found.back();
}

int64_t first_integer(std::string_view message, int64_t otherwise) {
  const std::vector<protobuf::Field> fields = protobuf::fields_of(message);
  return fields.empty() || fields[0].number != 1 ? otherwise
                                                 : static_cast<int64_t>(fields[0].integer);
}

Tensor tensor_for(std::string_view value_info, int64_t open_extent) {
  const std::string_view type = one_of(one_of(value_info, 2), 1);
  Tensor tensor{.name = std::string(one_of(value_info, 1)),
                .dtype = static_cast<int>(first_integer(type, 0))};
  for (const std::string_view extent : all_of(one_of(type, 2), 1)) {
    const int64_t stated = first_integer(extent, -1);
    tensor.shape.push_back(stated < 0 ? open_extent : stated);
  }
  return tensor;
}

std::string make_tensor(const std::string& variable, const Tensor& tensor) {
  const StoredDtype dtype =
      kDtypes[static_cast<size_t>(tensor.dtype) < kDtypes.size() ? tensor.dtype : 0];
  if (dtype.bits == 0) {
    return fmt::format(
        "{0} = CreateTensorAsOrtValue(allocator, {1}, {2})\nFillStringTensorElement({0}, \"a b\", "
        "0)\n",
        variable, tensor.shape, dtype.name);
  }
  return fmt::format("{} = CreateTensorWithDataAsOrtValue(memory, {}, {}, {}, {})\n", variable,
                     tensor.elements, ((element_count(tensor.shape) * dtype.bits) + 7) / 8,
                     tensor.shape, dtype.name);
}

std::string names_of(const std::vector<Tensor>& tensors) {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const Tensor& tensor : tensors) names.push_back(quoted(tensor.name));
  return fmt::format("[{}]", fmt::join(names, ", "));
}

// The first output goes into the host's own buffer, where an overrun meets a guard page.
std::string run_with_binding(const Signature& signature) {
  std::string text =
      "binding = CreateIoBinding(session)\n" + make_tensor("y", signature.outputs[0]);
  for (size_t i = 0; i < signature.inputs.size(); ++i)
    text += fmt::format("BindInput(binding, {}, x{})\n", quoted(signature.inputs[i].name), i);
  return text + fmt::format(
                    "BindOutput(binding, {}, y)\nrun = CreateRunOptions()\n"
                    "RunWithBinding(session, run, binding)\n",
                    quoted(signature.outputs[0].name));
}

}  // namespace

int64_t element_count(const std::vector<int64_t>& shape) {
  constexpr int64_t kTooMany = int64_t{1} << 28;
  int64_t count = 1;
  for (const int64_t extent : shape)
    count = std::min(count * std::clamp<int64_t>(extent, 0, kTooMany), kTooMany);
  return count;
}

std::string quoted(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    text += c == '"' || c == '\\' || c == '\n' || c == '\0' ? fmt::format("\\x{:02x}", c)
                                                            : std::string{c};
  }
  return text + '"';
}

Signature signature_of(std::string_view model, Random& random) {
  const std::string_view graph = one_of(model, 7);
  const int64_t open_extent = random.pick({1, 1, 1, 2, 3, 0});
  std::set<std::string_view> weights;
  for (const std::string_view initializer : all_of(graph, 5))
    weights.insert(one_of(initializer, 8));
  Signature signature;
  for (const std::string_view input : all_of(graph, 11)) {
    if (weights.contains(one_of(input, 1))) continue;
    signature.inputs.push_back(tensor_for(input, open_extent));
    signature.inputs.back().elements = {random.pick({1.0, 0.0, 1.0, -1.0})};
  }
  for (const std::string_view output : all_of(graph, 12))
    signature.outputs.push_back(tensor_for(output, open_extent));
  return signature;
}

std::string program_for(std::string_view file, const Signature& signature, Random& random) {
  if (signature.outputs.empty()) return "";
  std::string settings;
  if (random.percent(70)) settings = "SetSessionGraphOptimizationLevel(options, ORT_DISABLE_ALL)\n";
  const bool records_nodes = random.percent(5);
  if (records_nodes) {
    settings +=
        "AddSessionConfigEntry(options, \"session.record_ep_graph_assignment_info\", \"1\")\n";
  }
  // Without the arena, each tensor is a block that the sanitizer knows.
  std::string text = fmt::format(
      R"(env = CreateEnv(ORT_LOGGING_LEVEL_FATAL, "a")
options = CreateSessionOptions()
SetIntraOpNumThreads(options, 1)
DisableCpuMemArena(options)
{}session = CreateSessionFromArray(env, {}, options)
allocator = GetAllocatorWithDefaultOptions()
memory = CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault)
)",
      settings, file);
  if (records_nodes) text += "subgraph = Session_GetEpGraphAssignmentInfo(session)\n";
  std::vector<std::string> variables;
  for (const Tensor& input : signature.inputs)
    text += make_tensor(variables.emplace_back(fmt::format("x{}", variables.size())), input);
  text += fmt::format("Run(session, null, {}, [{}], {})\n", names_of(signature.inputs),
                      fmt::join(variables, ", "), names_of(signature.outputs));
  return random.percent(60) ? text + run_with_binding(signature) : text;
}

}  // namespace bindsan::onnx
