// Fortran's declarations of variables, and how bind(c) passes what they declare.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "harness/check/fortran_statements.h"
#include "harness/check/host_import.h"

namespace bindsan {

// `integer(kind=c_int)` has the base "integer" and the kind "c_int".
struct FortranType {
  std::string spelling;
  std::string base;
  std::string kind;
  std::string length;  // Of a character.

  bool operator==(const FortranType&) const = default;
};

// Takes a type from the cursor, if one comes next.
std::optional<FortranType> take_fortran_type(FortranCursor& cursor);

// What the specification part of a procedure or module says of its names.
class FortranScope {
 public:
  // Passes over a statement that declares nothing.
  void read(std::string_view statement);
  void declare(std::string_view name, const FortranType& type);

  // The values that a named constant or a renaming gives `name`.
  std::set<std::string> definitions(const std::string& name) const;

  struct Variable {
    std::optional<FortranType> type;
    bool is_ambiguous = false;  // Declared twice, as under #if.
    std::optional<std::string> bounds;
    std::map<std::string, std::string, std::less<>>
        attributes;  // With what follows in parentheses.
  };
  Variable variable(const std::string& name) const;

 private:
  void read_use(FortranCursor cursor);
  void read_entities(std::string_view list, const Variable& common);

  std::map<std::string, Variable, std::less<>> variables_;
  std::map<std::string, std::set<std::string>> definitions_;
};

// Scopes to look a kind up in. The first group that defines it decides, and has to agree.
using FortranScopes = std::vector<std::vector<const FortranScope*>>;

HostValue fortran_argument(const FortranScope::Variable& variable, const FortranScopes& scopes);
HostValue fortran_result(const FortranScope::Variable& variable, const FortranScopes& scopes);

}  // namespace bindsan
