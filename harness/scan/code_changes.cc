#include "harness/scan/code_changes.h"

#include <algorithm>
#include <future>
#include <unordered_set>

#include "harness/scan/code/code_graph.h"
#include "harness/scan/code/dependencies.h"
#include "harness/scan/code/elf_reader.h"

namespace bindsan {
namespace {

// Walks two graphs in step, so that pieces are paired by how they are reached and not by name.
class Comparison {
 public:
  Comparison(const CodeGraph& ours, const CodeGraph& theirs) : ours_(ours), theirs_(theirs) {}

  bool is_same_export(const std::string& name) {
    const auto ours = ours_.exports.find(name);
    const auto theirs = theirs_.exports.find(name);
    return ours != ours_.exports.end() && theirs != theirs_.exports.end() &&
           is_same(ours->second, theirs->second);
  }

  bool affects_all() {
    return !are_same(ours_.initialisers, theirs_.initialisers) ||
           std::ranges::any_of(ours_.strays, [&](const auto& stray) {
             const auto theirs = theirs_.strays.find(stray.first);
             return theirs != theirs_.strays.end() &&
                    theirs->second.size() == stray.second.size() &&
                    !are_same(stray.second, theirs->second);
           });
  }

 private:
  bool is_same(PieceId our_root, PieceId their_root) {
    std::unordered_set<uint64_t> seen;
    std::vector<std::pair<PieceId, PieceId>> open = {{our_root, their_root}};
    while (!open.empty()) {
      const auto [our_id, their_id] = open.back();
      open.pop_back();
      const uint64_t pair = (uint64_t{our_id} << 32) | their_id;
      if (same_.contains(pair) || !seen.insert(pair).second) continue;
      const Piece& ours = ours_.pieces[our_id];
      const Piece& theirs = theirs_.pieces[their_id];
      if (ours.is_opaque || theirs.is_opaque || ours.hash != theirs.hash ||
          ours.uses.size() != theirs.uses.size()) {
        return false;
      }
      for (size_t i = 0; i < ours.uses.size(); ++i) open.emplace_back(ours.uses[i], theirs.uses[i]);
    }
    same_.merge(seen);
    return true;
  }

  // In any order, since that is the order of linking.
  bool are_same(const std::vector<PieceId>& ours, std::vector<PieceId> theirs) {
    for (const PieceId piece : ours) {
      const auto match =
          std::ranges::find_if(theirs, [&](PieceId other) { return is_same(piece, other); });
      if (match == theirs.end()) return false;
      theirs.erase(match);
    }
    return theirs.empty();
  }

  const CodeGraph& ours_;
  const CodeGraph& theirs_;
  std::unordered_set<uint64_t> same_;
};

}  // namespace

CodeChanges compare_code(const fs::path& library, const fs::path& base,
                         const std::vector<std::string>& functions) {
  const uint64_t our_bytes = hash_loaded_bytes(library);
  const bool has_same_bytes = our_bytes == hash_loaded_bytes(base);
  CodeChanges changes{.affects_all = !load_the_same(library, base)};
  if (has_same_bytes && !changes.affects_all) return {.is_identical = true};

  auto base_graph =
      std::async(std::launch::async, [&] { return build_code_graph(read_image(base)); });
  const std::optional<CodeGraph> ours = build_code_graph(read_image(library));
  const std::optional<CodeGraph> theirs = base_graph.get();
  if (!ours || !theirs)
    return {.affects_all = true, .changed = {functions.begin(), functions.end()}};

  Comparison comparison(*ours, *theirs);
  changes.affects_all = changes.affects_all || comparison.affects_all();
  for (const std::string& function : functions) {
    if (!comparison.is_same_export(function)) changes.changed.insert(function);
  }
  return changes;
}

}  // namespace bindsan
