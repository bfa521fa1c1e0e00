// Finds the bind(c) procedures of interface blocks. Of all other code it follows only the nesting
// of procedures and modules, for their kinds.
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "harness/check/fortran_types.h"
#include "harness/check/host_import.h"

namespace bindsan {
namespace {

// A `subroutine` or `function` statement.
struct Heading {
  std::string name;
  std::vector<std::string> arguments;
  std::string result;  // Empty for a subroutine.
  std::optional<FortranType> result_type;
  std::optional<std::string> label;  // Its name in C, if it is bound. Empty if that is computed.
};

// From what stands in "bind(...)". A name that is blank binds to no symbol.
std::optional<std::string> label_of(std::string_view binding, const std::string& name) {
  const std::vector<std::string_view> items = fortran_items(binding);
  if (items.size() < 2) return name;
  const std::string_view text = trim(items[1].substr(items[1].find('=') + 1));
  const bool is_literal =
      text.find_first_of("\"'") == 0 && text.find(text[0], 1) == text.size() - 1;
  if (!is_literal) return "";
  const std::string_view label = trim(text.substr(1, text.size() - 2));
  return label.empty() ? std::nullopt : std::optional<std::string>(label);
}

std::optional<Heading> read_heading(std::string_view statement) {
  static const std::set<std::string_view> prefixes = {
      "elemental", "impure", "module", "non_recursive", "pure", "recursive", "simple"};
  FortranCursor cursor(statement);
  Heading heading;
  std::string_view keyword;
  do {
    if (!heading.result_type) heading.result_type = take_fortran_type(cursor);
    keyword = cursor.word();
  } while (prefixes.contains(keyword));
  if (keyword != "function" && keyword != "subroutine") return std::nullopt;
  heading.name = cursor.word();
  if (heading.name.empty()) return std::nullopt;
  if (keyword == "function") heading.result = heading.name;
  for (const std::string_view argument : fortran_items(cursor.group().value_or("")))
    heading.arguments.emplace_back(argument);
  for (std::string_view suffix = cursor.word(); !suffix.empty(); suffix = cursor.word()) {
    const std::string_view detail = cursor.group().value_or("");
    if (suffix == "result") heading.result = detail;
    if (suffix == "bind") heading.label = label_of(detail, heading.name);
  }
  return heading;
}

// A file, module, procedure, derived type or interface block.
struct Unit {
  std::string keyword;
  const Unit* parent = nullptr;
  std::string file;
  uint32_t line = 0;
  bool is_conditional = false;
  Heading heading;
  FortranScope scope;
};

// The keyword of a statement that opens a unit other than a procedure; empty for any other.
std::string opened_by(std::string_view statement) {
  FortranCursor cursor(statement);
  std::string keyword(cursor.word());
  if (keyword == "type") {
    const bool is_definition =
        !cursor.rest().starts_with('(') && !cursor.rest().starts_with('=') && cursor.word() != "is";
    return is_definition ? keyword : "";
  }
  if (keyword == "abstract") return cursor.word() == "interface" ? keyword : "";
  if (keyword == "interface") return cursor.rest().find_first_of("=(%") == 0 ? "" : keyword;
  if (keyword == "submodule") cursor.group();
  const bool is_named = !cursor.word().empty() && cursor.rest().empty();
  return is_named && (keyword == "module" || keyword == "submodule" || keyword == "program")
             ? keyword
             : "";
}

// The keyword of a statement that closes a unit, which a bare `end` leaves empty.
std::optional<std::string_view> closed_by(std::string_view statement) {
  static const std::set<std::string_view> keywords = {
      "function", "interface", "module", "program", "submodule", "subroutine", "type"};
  FortranCursor cursor(statement);
  if (!cursor.skip("end")) return std::nullopt;
  if (cursor.rest().empty()) return "";
  const std::string_view keyword = cursor.word();
  return keywords.contains(keyword) && !cursor.skip("=") ? std::optional(keyword) : std::nullopt;
}

class FortranReader {
 public:
  void read(const fs::path& file) {
    open_ = {&units_.emplace_back(Unit{.keyword = "file", .file = file})};
    for (const FortranStatement& statement : read_fortran_statements(file)) read(statement);
  }

  std::vector<HostImport> imports() const {
    std::set<std::string> defined;  // In Fortran itself.
    std::vector<const FortranScope*> modules;
    for (const Unit& unit : units_) {
      if (unit.keyword == "module") modules.push_back(&unit.scope);
      if (unit.heading.label && !is_block(*unit.parent)) defined.insert(*unit.heading.label);
    }
    defined.erase("");
    std::vector<HostImport> imports;
    for (const Unit& unit : units_) {
      if (!unit.heading.label || unit.parent->keyword != "interface") continue;
      if (!defined.contains(*unit.heading.label) && !is_only_a_type(unit))
        imports.push_back(import_of(unit, modules));
    }
    imports.insert(imports.end(), unread_.begin(), unread_.end());
    return imports;
  }

 private:
  static bool is_block(const Unit& unit) {
    return unit.keyword == "interface" || unit.keyword == "abstract";
  }

  // As the interface of a dummy procedure or of a procedure pointer is.
  bool is_only_a_type(const Unit& unit) const {
    const std::string& name = unit.heading.name;
    return std::ranges::count(unit.parent->parent->heading.arguments, name) != 0 ||
           (unit.heading.label == name && procedure_types_.contains(name));
  }

  void read(const FortranStatement& statement) {
    Unit& current = *open_.back();
    if (const std::optional<std::string_view> closed = closed_by(statement.text)) {
      // The end of a procedure whose heading could not be read does not end its block.
      const bool is_stray = is_block(current) && closed != "interface";
      if (open_.size() > 1 && !is_stray) open_.pop_back();
    } else if (std::optional<Heading> heading = read_heading(statement.text)) {
      open_procedure(std::move(*heading), statement);
    } else if (const std::string keyword = opened_by(statement.text); !keyword.empty()) {
      open(keyword, statement);
    } else {
      current.scope.read(statement.text);
      note_other_binding(statement);
    }
  }

  Unit& open(const std::string& keyword, const FortranStatement& statement) {
    return *open_.emplace_back(
        &units_.emplace_back(Unit{.keyword = keyword,
                                  .parent = open_.back(),
                                  .file = open_.back()->file,
                                  .line = statement.line,
                                  .is_conditional = statement.is_conditional}));
  }

  void open_procedure(Heading heading, const FortranStatement& statement) {
    // Two headings of one body, in the branches of an #if. The first is left without its types.
    if (open_.size() > 2 && is_block(*open_.back()->parent) && !open_.back()->heading.name.empty())
      open_.pop_back();
    if (open_.back()->keyword == "interface") {
      open_[open_.size() - 2]->scope.declare(heading.name,
                                             {.spelling = "procedure", .base = "procedure"});
    }
    Unit& unit = open("procedure", statement);
    if (heading.result_type) unit.scope.declare(heading.result, *heading.result_type);
    unit.heading = std::move(heading);
  }

  // A procedure that is bound by a `procedure` statement, or by a heading that could not be read.
  void note_other_binding(const FortranStatement& statement) {
    FortranCursor cursor(statement.text);
    const std::optional<FortranType> type = take_fortran_type(cursor);
    const bool is_procedure = type && type->base == "procedure";
    if (is_procedure) procedure_types_.insert(type->kind);
    const bool may_import = is_procedure ? !mentions_any(cursor.rest(), {"pointer"})
                                         : open_.back()->keyword == "interface";
    if (may_import && mentions_any(statement.text, {"bind(", "bind ("}))
      unread_.push_back({.file = open_.back()->file, .line = statement.line});
  }

  static HostImport import_of(const Unit& unit, const std::vector<const FortranScope*>& modules) {
    FortranScopes scopes;
    for (const Unit* outer = &unit; outer != nullptr; outer = outer->parent)
      scopes.push_back({&outer->scope});
    scopes.push_back(modules);
    const Heading& heading = unit.heading;
    HostImport import{.symbol = *heading.label,
                      .library = fmt::format("{}:{}", unit.file, unit.line),
                      .file = unit.file,
                      .line = unit.line,
                      .result = {.spelling = "void", .value = Passed::nothing()},
                      .is_conditional = unit.is_conditional,
                      .names_library = false};
    if (!heading.result.empty())
      import.result = fortran_result(unit.scope.variable(heading.result), scopes);
    for (const std::string& name : heading.arguments)
      import.params.emplace_back(fortran_argument(unit.scope.variable(name), scopes)).name = name;
    return import;
  }

  std::deque<Unit> units_;
  std::vector<Unit*> open_;
  std::set<std::string> procedure_types_;
  std::vector<HostImport> unread_;
};

}  // namespace

std::vector<HostImport> read_fortran_imports(const std::vector<fs::path>& files) {
  FortranReader reader;
  for (const fs::path& file : files) reader.read(file);
  return reader.imports();
}

}  // namespace bindsan
