// All that the preloaded library knows of a binding. It is made from the model beforehand, so that
// a watched process needs neither the profile nor any library of bindsan's toolchain.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/api/model.h"

namespace bindsan::watch {

// A function that is wrapped. The offset of each parameter and result, of callbacks too, is its
// place in Registers. So a call's arguments are read as a struct's fields are.
struct Routine {
  enum class Mode : uint8_t {
    Modelled,
    Opaque,      // Outside the model: it may make or release handles unseen.
    TableEntry,  // Gives the function table.
  };

  std::string name;
  Mode mode = Mode::Opaque;
  int function = kNone;  // In the model.
  std::optional<uint32_t> table_slot;
  std::vector<Param> params;  // If it is opaque, they are at most good for checking its structs.
  Param result;
  uint32_t integer_registers = 6;  // How many of them may hold an argument.
  std::vector<int> shared_types;   // Those that it could take a reference to, unseen.
  bool is_release = false;
  bool makes_handles = false;
  bool gives_addresses = false;       // Any of which may be a handle.
  bool has_unseen_callbacks = false;  // Which may be given handles at any later time.
  bool has_wide_vectors = false;      // Among its arguments, which Registers cannot hold.
};

struct Plan {
  std::vector<Routine> routines;
  std::vector<HandleType> handles;
  std::vector<CodeSet> code_sets;  // A getter is an index into `routines`.
  std::optional<FunctionTable> table;
  int64_t success = 0;
  bool errors_are_polled = false;
  size_t quarantine = 0;  // How many released handles are remembered.
  bool records_calls = false;
  bool stresses = false;
  bool seeks_leaks = false;
  // Handle types that rely on nothing else of the host's, so that a release may come late.
  std::vector<int> independent_types;
  std::string storage_reader;  // The path of the runtime's plug-in, if it has one.
  std::string chosen_library;  // If it was not named, but met in a process.
};

inline bool holds_kind(const Type& type, Kind kind) {
  if (type.kind == kind) return true;
  if (type.kind == Kind::Callback) return false;
  return std::ranges::any_of(type.members,
                             [&](const Param& m) { return holds_kind(m.type, kind); });
}

// Other callbacks reach the binding as they are.
inline bool is_watched_callback(const Type& type) {
  return type.kind == Kind::Callback && std::ranges::any_of(type.members, [](const Param& member) {
           return holds_kind(member.type, Kind::Handle) ||
                  (member.name != "return" && holds_kind(member.type, Kind::Address));
         });
}

}  // namespace bindsan::watch
