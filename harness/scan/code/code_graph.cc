#include "harness/scan/code/code_graph.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include "harness/scan/code/data_outline.h"
#include "harness/scan/code/exception_tables.h"
#include "harness/scan/code/function_outline.h"
#include "harness/scan/code/stubs.h"

namespace bindsan {
namespace {

// What the toolchain runs at loading for its own ends. It refers to every variable and counter.
bool is_bookkeeping(const Symbol& function) {
  const std::string_view name = function.name;
  return name.find("san.module_") != std::string_view::npos || name.starts_with("sancov.module_") ||
         name.starts_with("_sub_I_00099_") || name.starts_with("_sub_D_00099_") ||
         name == "frame_dummy" || name == "__do_global_dtors_aux";
}

// Each symbol is the piece of the same index. Pieces for data without a name follow as it is met.
class Builder {
 public:
  explicit Builder(const Image& image)
      : image_(image), outlines_(image.symbols.size()), is_used_(image.symbols.size()) {}

  CodeGraph build() && {
    outline_symbols();
    find_starts();
    for (const auto& [name, address] : image_.exports) graph_.exports[name] = root_at(address);
    for (const uint64_t address : image_.initialisers) {
      const Symbol* function = image_.symbol_at(address);
      if (function == nullptr || !is_bookkeeping(*function))
        graph_.initialisers.push_back(root_at(address));
    }
    // Linking one outline may add others.
    while (graph_.pieces.size() < outlines_.size())
      graph_.pieces.push_back(link(graph_.pieces.size()));
    for (PieceId id = 0; id < image_.symbols.size(); ++id) {
      const Symbol& symbol = image_.symbols[id];
      if (!is_used_[id] && symbol.is_local && !symbol.is_code && !symbol.name.starts_with('.') &&
          !symbol.name.starts_with("__")) {
        graph_.strays[std::string(symbol.name)].push_back(id);
      }
    }
    return std::move(graph_);
  }

 private:
  struct Place {
    PieceId piece = 0;
    uint64_t offset = 0;
  };

  void outline_symbols() {
    const std::unordered_map<uint64_t, Outline> tables = outline_exception_tables(image_);
    for (size_t id = 0; id < outlines_.size(); ++id) {
      const Symbol& symbol = image_.symbols[id];
      if (image_.is_sanitizer_data(symbol.address)) continue;
      Outline& outline = outlines_[id];
      outline =
          symbol.is_code ? outline_function(image_, symbol) : outline_variable(image_, symbol);
      const auto table = tables.find(symbol.address);
      if (table == tables.end()) continue;
      outline.add(table->second.hash);
      outline.is_opaque |= table->second.is_opaque;
      std::ranges::copy(table->second.references, std::back_inserter(outline.references));
    }
  }

  // Data without a name has no size either. It ends where anything else is known to start.
  void find_starts() {
    std::vector<uint64_t> tables;
    for (const Section& section : image_.sections) starts_.insert(section.address + section.size);
    for (const Symbol& symbol : image_.symbols) starts_.insert(symbol.address);
    const auto add = [&](uint64_t address) {
      if (image_.symbol_at(address) == nullptr) starts_.insert(address);
    };
    for (const auto& [place, pointer] : image_.pointers) add(pointer.address);
    for (const Outline& outline : outlines_) {
      for (const Reference& reference : outline.references) {
        add(reference.address);
        if (reference.is_offset_table && image_.symbol_at(reference.address) == nullptr)
          tables.push_back(reference.address);
      }
    }
    std::vector<uint64_t> targets;
    for (const uint64_t table : tables) {
      std::ranges::copy(offset_table_targets(image_, table, limit_of(table)),
                        std::back_inserter(targets));
    }
    std::ranges::for_each(targets, add);
  }

  uint64_t limit_of(uint64_t address) const {
    const auto next = starts_.upper_bound(address);
    return next == starts_.end() ? address : *next;
  }

  PieceId add_piece(Outline outline) {
    outlines_.push_back(std::move(outline));
    return outlines_.size() - 1;
  }

  // It has a piece of its own, since it may start within a symbol.
  PieceId root_at(uint64_t address) { return add_piece({.references = {{.address = address}}}); }

  Piece link(PieceId id) {
    Outline outline = std::move(outlines_[id]);
    const Symbol* function =
        id < image_.symbols.size() && image_.symbols[id].is_code ? &image_.symbols[id] : nullptr;
    if (function != nullptr && is_bookkeeping(*function)) return {};
    std::vector<PieceId> uses;
    for (const Reference& reference : outline.references) {
      if (reference.is_noise || image_.is_sanitizer_data(reference.address)) continue;
      const Place place = find(reference, function);
      outline.add(place.offset);
      uses.push_back(place.piece);
    }
    return {.hash = outline.hash, .uses = std::move(uses), .is_opaque = outline.is_opaque};
  }

  Place find(const Reference& reference, const Symbol* function) {
    if (const Symbol* symbol = image_.symbol_at(reference.address)) {
      const PieceId id = symbol - image_.symbols.data();
      is_used_[id] = true;
      return {.piece = id, .offset = reference.address - symbol->address};
    }
    const auto [entry, is_new] = unnamed_.try_emplace({reference.address, reference.width});
    if (is_new) entry->second = add_piece(outline_at(reference, function));
    return {.piece = entry->second};
  }

  Outline outline_at(const Reference& reference, const Symbol* function) const {
    const uint64_t address = reference.address;
    const Section* section = image_.section_at(address);
    // The end of an array may be the end of its section.
    if (section == nullptr) return {.is_opaque = image_.section_at(address - 1) == nullptr};
    if (const std::optional<uint64_t> slot = slot_of_stub(image_, address))
      return outline_constant(image_, *slot, 8);
    if (section->is_code) return {.is_opaque = true};
    if (section->name.starts_with(".got")) return outline_constant(image_, address, 8);
    if (reference.width != 0) return outline_constant(image_, address, reference.width);
    const uint64_t limit = limit_of(address);
    if (function != nullptr) {
      if (std::optional<Outline> table = outline_jump_table(image_, *function, address, limit))
        return std::move(*table);
    }
    if (!reference.is_offset_table) return outline_unnamed(image_, address, limit);
    const std::vector<uint64_t> targets = offset_table_targets(image_, address, limit);
    if (targets.empty()) return outline_unnamed(image_, address, limit);
    Outline table = outline_constant(image_, address + (4 * targets.size()),
                                     limit - address - (4 * targets.size()));
    for (const uint64_t target : targets) table.references.push_back({.address = target});
    return table;
  }

  const Image& image_;
  std::vector<Outline> outlines_;
  std::vector<bool> is_used_;
  std::set<uint64_t> starts_;
  std::map<std::pair<uint64_t, uint8_t>, PieceId> unnamed_;
  CodeGraph graph_;
};

}  // namespace

std::optional<CodeGraph> build_code_graph(const Image& image) {
  if (image.is_stripped) return std::nullopt;
  try {
    return Builder(image).build();
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace bindsan
