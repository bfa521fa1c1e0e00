// A library as pieces of code and data that refer to one another, with no addresses.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/scan/code/image.h"

namespace bindsan {

using PieceId = uint32_t;

struct Piece {
  uint64_t hash = 0;  // Of itself, and not of what it uses.
  std::vector<PieceId> uses;
  bool is_opaque = false;
};

struct CodeGraph {
  std::vector<Piece> pieces;
  std::map<std::string, PieceId> exports;
  std::vector<PieceId> initialisers;
  // Private variables that nothing is seen to use, by name. Code may reach them by an address that
  // lies outside them, as for table[i - 1].
  std::map<std::string, std::vector<PieceId>> strays;
};

// Nothing if the library is stripped, or its frames cannot be read.
std::optional<CodeGraph> build_code_graph(const Image& image);

}  // namespace bindsan
