#include "harness/check/allocation.h"

#include <fmt/ranges.h>

#include <set>

#include "harness/check/syntax.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Names = std::set<std::string>;

// C++'s own allocations are not for free(), and neither are the sanitizer's.
bool is_allocator(std::string_view name) {
  return !name.starts_with("_Z") && !name.starts_with("__asan") &&
         !name.starts_with("__cxa_alloc") &&
         mentions_any(name, {"alloc", "Alloc", "dup", "asprintf", "realpath", "getcwd", "getline",
                             "demangle"});
}

// Adds what an x86-64 or ARM64 instruction calls or jumps to. False if that cannot be told.
bool add_target(std::string_view instruction, std::string_view previous, std::string_view function,
                Names& targets) {
  const std::string_view mnemonic = instruction.substr(0, instruction.find_first_of(" \t"));
  const bool is_call = mnemonic.starts_with("call") || mnemonic == "bl" || mnemonic == "blr";
  if (!is_call && !mnemonic.starts_with('j') && mnemonic != "b" && mnemonic != "br") return true;
  if (!instruction.ends_with('>') || mentions_any(instruction, {"*"})) {
    // A switch jumps through a register too, to a place that it has just computed.
    return !is_call && previous.starts_with("add") && !mentions_any(previous, {"sp"});
  }
  // A function whose name was stripped shows as an offset from the one before it.
  const std::string_view target = between(instruction, '<', '>');
  const size_t offset = target.find_first_of("+-");
  if (offset != std::string_view::npos) return !is_call && target.substr(0, offset) == function;
  targets.emplace(target.substr(0, target.find('@')));
  return true;
}

}  // namespace

bool may_allocate(const fs::path& library, const std::string& function) {
  constexpr size_t kMostFunctions = 200;
  const fs::path objdump = toolchain_folder() / "bin/llvm-objdump";
  if (!fs::exists(objdump)) return true;
  Names seen = {function};
  for (Names next = seen; !next.empty();) {
    const CommandResult code =
        run_command({objdump, "--no-show-raw-insn", "--no-leading-addr",
                     fmt::format("--disassemble-symbols={}", fmt::join(next, ",")), library});
    if (code.exit_code != 0 || seen.size() > kMostFunctions) return true;
    Names targets;
    std::string_view current;
    std::string_view previous;
    for (const std::string_view line : split(code.output, '\n')) {
      if (line.ends_with(">:")) current = between(line, '<', '>');
      if (!add_target(trim(line), previous, current, targets)) return true;
      previous = trim(line);
    }
    if (current.empty() && next.contains(function)) return true;
    next.clear();
    for (const std::string& target : targets) {
      if (is_allocator(target)) return true;
      if (seen.insert(target).second) next.insert(target);
    }
  }
  return false;
}

}  // namespace bindsan
