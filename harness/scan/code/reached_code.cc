#include "harness/scan/code/reached_code.h"

#include <algorithm>
#include <optional>

#include "harness/scan/code/disassembler.h"
#include "harness/scan/code/stubs.h"

namespace bindsan {
namespace {

using Kind = Instruction::Kind;

bool never_returns(std::string_view callee) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"__asan_report_", "__cxa_throw", "__cxa_rethrow", "_Unwind_Resume", "__clang_call_terminate",
       "__stack_chk_fail", "__assert_fail", "_ZSt9terminatev"});
  return callee == "abort" || callee == "exit" ||
         std::ranges::any_of(kStarts,
                             [&](std::string_view start) { return callee.starts_with(start); });
}

class Flow {
 public:
  Flow(const Image& image, const Symbol& function, const std::vector<CallSite>& sites,
       const std::vector<bool>& has_counted)
      : code_(disassemble(image.bytes_at(function.address, function.size), function.address)),
        nodes_(code_.size()) {
    const uint64_t first_counter = counters_of(image)->address;
    for (size_t i = 0; i < code_.size(); ++i) {
      const Instruction& step = code_[i];
      if (const uint64_t counter = step.target - first_counter; counter < has_counted.size()) {
        nodes_[i].has_counted = has_counted[counter];
        counters_.push_back(i);
      }
      const bool leaves = step.kind == Kind::kJump || step.kind == Kind::kBranch;
      const bool stays =
          step.is_direct_transfer() && step.target - function.address < function.size;
      if (leaves && stays) link(i, index_of(step.target));
      if (leaves && !stays) exits_.push_back(i);
      const bool goes_on = step.kind == Kind::kCall
                               ? !never_returns(callee_name(image, step.target))
                               : !leaves || (step.kind == Kind::kBranch && step.target != 0);
      if (goes_on) link(i, i + 1);
    }
    for (const CallSite& site : sites) {
      const size_t end =
          site.landing_pad == 0 ? 0 : index_of(function.address + site.start + site.length);
      for (size_t i = index_of(function.address + site.start); i < end; ++i) {
        if (code_[i].kind == Kind::kCall &&
            !callee_name(image, code_[i].target).starts_with("__asan_"))
          link(i, index_of(function.address + site.landing_pad));
      }
    }
  }

  bool has_counters() const { return !counters_.empty(); }

  ReachedCode reached() {
    ReachedCode reached;
    if (std::ranges::any_of(counters_, [&](size_t i) { return *nodes_[i].has_counted; }))
      mark_paths();
    for (const std::vector<size_t>* ends : {&counters_, &exits_}) {
      for (const size_t end : *ends) spread(end, &Node::before, &Node::next_end, end + 1);
    }
    for (size_t i = 0; i < code_.size(); ++i) {
      if (has_run(i)) reached.instructions.push_back(code_[i].address);
      const std::vector<size_t>& ways = nodes_[i].after;
      if (ways.size() != 2 || code_[i].kind != Kind::kBranch) continue;
      // A check either ends in a report or comes back to the same code.
      const size_t first = nodes_[ways[0]].next_end;
      const size_t second = nodes_[ways[1]].next_end;
      if (first == 0 || second == 0 || first == second) continue;
      reached.branches.push_back(
          {.address = code_[i].address,
           .is_taken = {has_run(i) && has_run(ways[0]), has_run(i) && has_run(ways[1])}});
    }
    return reached;
  }

 private:
  struct Node {
    std::vector<size_t> before;
    std::vector<size_t> after;
    std::optional<bool> has_counted;  // If it is a counter.
    // Marks, which are zero until they are spread to here.
    size_t follows_count = 0;
    size_t leads_on = 0;
    size_t next_end = 0;  // Tells apart the first counters or returns that come after it.
  };

  size_t index_of(uint64_t address) const {
    return std::ranges::lower_bound(code_, address, {}, &Instruction::address) - code_.begin();
  }

  void link(size_t from, size_t to) {
    if (to >= nodes_.size()) return;
    nodes_[from].after.push_back(to);
    nodes_[to].before.push_back(from);
  }

  // Up to the next counters.
  void spread(size_t start, std::vector<size_t> Node::* way, size_t Node::* mark,
              size_t value = 1) {
    if (nodes_[start].*mark != 0) return;
    nodes_[start].*mark = value;
    for (std::vector<size_t> open = {start}; !open.empty();) {
      const size_t at = open.back();
      open.pop_back();
      for (const size_t next : nodes_[at].*way) {
        if (nodes_[next].has_counted || nodes_[next].*mark != 0) continue;
        nodes_[next].*mark = value;
        open.push_back(next);
      }
    }
  }

  void mark_paths() {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      // Nothing is seen to lead to the entry, or to a case of a switch.
      if (nodes_[i].has_counted.value_or(nodes_[i].before.empty()))
        spread(i, &Node::after, &Node::follows_count);
      if (!nodes_[i].has_counted.value_or(false)) continue;
      spread(i, &Node::before, &Node::leads_on);
      // So far it has got for certain, even if it has then thrown or crashed.
      for (size_t next = i + 1;
           next < nodes_.size() && code_[next - 1].goes_on() && !nodes_[next].has_counted; ++next)
        is_certain_[next] = true;
    }
    for (const size_t exit : exits_) spread(exit, &Node::before, &Node::leads_on);
  }

  bool has_run(size_t i) const {
    return is_certain_[i] || (nodes_[i].follows_count != 0 && nodes_[i].leads_on != 0);
  }

  std::vector<Instruction> code_;
  std::vector<Node> nodes_;
  std::vector<bool> is_certain_ = std::vector<bool>(code_.size());
  std::vector<size_t> counters_;
  std::vector<size_t> exits_;
};

}  // namespace

const Section* counters_of(const Image& image) {
  const auto found = std::ranges::find(image.sections, "__sancov_cntrs", &Section::name);
  return found == image.sections.end() ? nullptr : &*found;
}

std::optional<ReachedCode> reached_code_of(const Image& image, const Symbol& function,
                                           const std::vector<CallSite>& sites,
                                           const std::vector<bool>& has_counted) {
  Flow flow(image, function, sites, has_counted);
  return flow.has_counters() ? std::optional(flow.reached()) : std::nullopt;
}

}  // namespace bindsan
