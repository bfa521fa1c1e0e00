#include "harness/reproducer/python_program.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/reproducer/python_calls.h"
#include "harness/reproducer/source.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// The alignment is libtorch's, up to which a kernel may read.
constexpr const char* kFenced = R"(
def fenced(t):
    """The same tensor with no memory around it, so that a stray access cannot go unnoticed."""
    if not t.is_cpu or t.layout != torch.strided or t.is_quantized or t.is_nested or t.numel() == 0:
        return t
    data, gap = t.untyped_storage(), 1 << 30
    pages = -(-len(data) // 4096) * 4096
    area = mmap.mmap(-1, 2 * gap + pages, mmap.MAP_PRIVATE)
    start = ctypes.addressof(ctypes.c_char.from_buffer(area))
    for fence in start, start + gap + pages:
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence), ctypes.c_size_t(gap), 0)
    own = torch.frombuffer(area, dtype=torch.uint8, count=len(data), offset=gap + (pages - len(data)) // 64 * 64)
    return t.new_empty(0).set_(own.untyped_storage().copy_(data), t.storage_offset(), t.shape, t.stride())

)";

constexpr const char* kHeapInUse = R"(
class Heap(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def in_use_after(rounds):
    for _ in range(rounds):
        with contextlib.suppress(*REFUSALS):
            run()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Heap
    counts = mallinfo().counts
    return counts[4] + counts[7]

)";

// How the calls are run and judged, by the kind of the finding.
struct Check {
  std::string modules;  // To import, besides torch.
  std::string helpers;
  std::string wrapper;              // Of each new tensor.
  std::string parameter;            // Of run().
  std::vector<std::string> before;  // The call at fault.
  std::vector<std::string> after;
  std::vector<std::string> main = {"run()"};
};

class ProgramWriter {
 public:
  ProgramWriter(const Api& api, const Program& program, const Observation& finding)
      : api_(api), program_(program), finding_(finding), culprit_(program.calls.size() - 1) {
    for (size_t i = 0; i < program.calls.size(); ++i) {
      if (api.functions[program.calls[i].function].name == finding.function) culprit_ = i;
    }
  }

  std::string text(const std::string& library) const {
    const Check check = check_for_kind();
    std::string body;
    const auto add = [&](const std::vector<std::string>& lines) {
      for (const std::string& line : lines) body += "    " + line + "\n";
    };
    for (size_t i = 0; i < program_.calls.size(); ++i) {
      if (i == culprit_) add(check.before);
      add(python_statements(api_, program_, i, check.wrapper));
      if (i == culprit_) add(check.after);
    }
    if (is_kind(kinds::kUninitialisedRead)) add({"return result"});
    return fmt::format(
        R"(# {} in {} [{}]
# This fails while the bug is there, and exits with 0 once it is fixed.
# {}
{}import torch

{}REFUSALS = RuntimeError, IndexError, ValueError, TypeError

{}
def run({}):
{}

try:
    {}
except REFUSALS as error:
    print("refused:", error)
)",
        finding_.kind, comment_text(finding_.function), finding_.id, comment_text(finding_.summary),
        check.modules.empty() ? "" : "import " + check.modules + "\n",
        api_.loading.is_runtime_itself
            ? ""
            : fmt::format("torch.ops.load_library({})\n", python_string(library)),
        check.helpers, check.parameter, body, fmt::join(check.main, "\n    "));
  }

 private:
  bool is_kind(const char* kind) const { return finding_.kind == kind; }

  // A list of the tensors that the call at fault is given for those parameters.
  template <typename Predicate>
  std::string tensors_for(const Predicate& is_wanted) const {
    const Call& call = program_.calls[culprit_];
    const std::vector<Param>& params = api_.functions[call.function].params;
    std::vector<std::string> names;
    for (size_t i = 0; i < params.size(); ++i) {
      walk(params[i].type, call.args[i], [&](const Type& /*type*/, const Value& value) {
        if (value.tag == Value::Tag::Variable && is_wanted(params[i]))
          names.push_back(python_variable(api_, program_, value.variable()));
      });
    }
    return fmt::format("[{}]", fmt::join(names, ", "));
  }

  Check check_for_kind() const {
    const std::string accused =
        tensors_for([&](const Param& p) { return p.name == finding_.detail; });
    if (is_kind(kinds::kUndeclaredWrite)) {
      const std::string state =
          "[(t.shape, t.untyped_storage().tolist()) for t in " + accused + "]";
      return {.before = {"before = " + state},
              .after = {"assert before == " + state + ", \"an argument has changed\""}};
    }
    if (is_kind(kinds::kUndeclaredAlias)) {
      return {
          .after = {
              "made = [r for r in torch.utils._pytree.tree_leaves(result) if torch.is_tensor(r)]",
              "assert not any(torch._C._is_alias_of(r, t) for r in made for t in " + accused +
                  "), \"a result is an alias\""}};
    }
    if (is_kind(kinds::kStrideDependence)) {
      return {
          .wrapper = "lay_out",
          .parameter = "lay_out",
          .after = {"return result, " + tensors_for([](const Param& p) { return p.is_mutable; })},
          .main = {"expected = run(lambda t: t.clone(memory_format=torch.contiguous_format))",
                   "torch.testing.assert_close(run(lambda t: t), expected, rtol=1e-2, atol=1e-2, "
                   "equal_nan=True)"}};
    }
    if (is_kind(kinds::kUninitialisedRead)) {
      return {
          .modules = "ctypes",
          .parameter = "byte",
          .before = {"ctypes.CDLL(None).mallopt(-6, byte)  # M_PERTURB: what new memory holds.",
                     "torch.manual_seed(0)"},
          .main = {"results = [run(byte) for byte in [0xFF, 0xBE] * 8]", "for result in results:",
                   "    torch.testing.assert_close(result, results[0], rtol=0, atol=0, "
                   "equal_nan=True)"}};
    }
    if (is_leak(finding_.kind)) {
      return {.modules = "contextlib, ctypes",
              .helpers = kHeapInUse,
              .main = {"before = in_use_after(2000)",
                       "assert in_use_after(5000) < before + 5000 * 16, \"each call leaks\""}};
    }
    if (is_excess(finding_.kind))
      return {.modules = "signal", .main = {"signal.alarm(10)", "run()"}};
    if (finding_.device != Device::Cpu) return {.main = {"run()", "torch.cuda.synchronize()"}};
    Check check;
    if (finding_.memory == Memory::Tensor)
      check = {.modules = "ctypes, mmap", .helpers = kFenced, .wrapper = "fenced"};
    if (finding_.is_write && is_kind(kinds::kBufferOverflow)) {
      check.main = {"for _ in range(1000):  # Until the allocator notices the damage.",
                    "    run()"};
    }
    return check;
  }

  const Api& api_;
  const Program& program_;
  const Observation& finding_;
  size_t culprit_;
};

// In another process, since a crash would end pytest's own.
std::string test_case_for(const Observation& finding) {
  std::string name = finding.function;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  std::string lines;
  const std::string_view program = trim(finding.host_reproducer);
  for (const std::string_view line : split(program.substr(program.find("\nimport ") + 1), '\n'))
    lines += "    " + python_string(std::string(line) + "\n") + "\n";
  return fmt::format(R"(# {} in {}
import subprocess
import sys

PROGRAM = (
{})


def test_{}_{}(tmp_path):
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
)",
                     finding.kind, comment_text(finding.function), lines, name, finding.id);
}

}  // namespace

void add_python_program(const Api& api, const std::string& library, const Program& program,
                        Observation& finding) {
  if (program.calls.empty()) return;
  finding.host_reproducer = ProgramWriter(api, program, finding).text(library);
  finding.host_test = test_case_for(finding);
}

}  // namespace bindsan
