#include "harness/exec/survivors.h"

#include <map>
#include <span>

namespace bindsan {
namespace {

struct Block {
  const AllocationLog::Allocation* allocation = nullptr;
  std::span<const uintptr_t> words;
  bool is_held = false;
};
using Blocks = std::map<uintptr_t, Block>;

Block* block_at(Blocks& blocks, uintptr_t address) {
  auto found = blocks.upper_bound(address);
  if (found == blocks.begin()) return nullptr;
  --found;
  return address - found->first < found->second.allocation->size ? &found->second : nullptr;
}

// A block's spare capacity may be poisoned, and is read all the same.
[[gnu::no_sanitize_address]] void hold_from(Blocks& blocks, const Block& holder,
                                            std::vector<const Block*>& held) {
  for (size_t i = 0; i < holder.words.size(); ++i) {
    Block* block =
        block_at(blocks, holder.words.data()[i]);  // NOLINT(readability-simplify-subscript-expr)
    if (block == nullptr || block->is_held) continue;
    if (holder.is_held || block->allocation->call != holder.allocation->call) {
      block->is_held = true;
      held.push_back(block);
    }
  }
}

}  // namespace

std::set<int> calls_with_lost_blocks(
    const std::unordered_map<const void*, AllocationLog::Allocation>& alive, int round) {
  Blocks blocks;
  for (const auto& [memory, allocation] : alive) {
    if (allocation.round != round) continue;
    const bool is_readable = allocation.stack.empty();
    blocks[reinterpret_cast<uintptr_t>(memory)] = {
        .allocation = &allocation,
        .words = {static_cast<const uintptr_t*>(memory),
                  is_readable ? allocation.size / sizeof(uintptr_t) : 0}};
  }
  std::vector<const Block*> held;
  for (const auto& [address, block] : blocks) hold_from(blocks, block, held);
  for (size_t i = 0; i < held.size(); ++i) hold_from(blocks, *held[i], held);

  std::set<int> calls;
  for (const auto& [address, block] : blocks) {
    if (!block.is_held) calls.insert(block.allocation->call);
  }
  return calls;
}

}  // namespace bindsan
