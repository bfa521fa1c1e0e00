#include "harness/watch/planner.h"

#include <set>
#include <span>

#include "harness/scan/symbols.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/watch/protocol.h"
#include "harness/watch/registers.h"

namespace bindsan::watch {
namespace {

using CKind = CType::Kind;

bool holds_c_kind(const CType& type, CKind kind) {
  return type.kind == kind || std::ranges::any_of(type.members, [&](const CField& member) {
           return holds_c_kind(member.type, kind);
         });
}

bool holds_struct_by_value(const CType& signature) {
  return std::ranges::any_of(signature.members, [](const CField& field) {
    return field.type.kind == CKind::Record || field.type.kind == CKind::IrregularRecord;
  });
}

// Alone or in a struct, a vector of 32 or 64 bytes travels in one register.
bool may_pass_wide_vector(const CType& signature) {
  return std::ranges::any_of(signature.members, [](const CField& field) {
    const CType& type = field.type;
    return (type.kind == CKind::Other || type.kind == CKind::IrregularRecord) &&
           type.size > sizeof(Registers::Vector);
  });
}

// Gives out the places of the System V convention, in the order of the parameters.
class Places {
 public:
  // Nothing for a struct that is split between kinds of register.
  std::optional<uint32_t> take(const CType& type) {
    constexpr uint32_t kWord = sizeof(uint64_t);
    const uint32_t words = std::max((type.size + kWord - 1) / kWord, 1U);
    const bool is_struct = type.kind == CKind::Record;
    if (is_struct && words <= 2 && holds_c_kind(type, CKind::Float)) return std::nullopt;
    if (type.kind == CKind::Other) return std::nullopt;
    if (type.kind == CKind::Float) {
      if (vectors_ < Registers().vectors.size())
        return offsetof(Registers, vectors) + (sizeof(Registers::Vector) * vectors_++);
    } else if (words <= 2 && integers_ + words <= Registers().integers.size()) {
      return kWord * std::exchange(integers_, integers_ + words);
    }
    return sizeof(Registers) + (kWord * std::exchange(stack_words_, stack_words_ + words));
  }

 private:
  uint32_t integers_ = 0;
  uint32_t vectors_ = 0;
  uint32_t stack_words_ = 0;
};

// The last of `params` is the result. False if the signature is beyond Places.
bool place(std::span<Param> params, const CType& signature) {
  const CKind result = signature.members.back().type.kind;
  if (result == CKind::Record || result == CKind::Other) return false;
  params.back().offset = offsetof(Registers, result);
  Places places;
  for (size_t i = 0; i + 1 < params.size(); ++i) {
    const CType& type = signature.members[i].type;
    const std::optional<uint32_t> offset = places.take(type);
    if (!offset) return false;
    params[i].offset = *offset;
    if (params[i].type.kind == Kind::Callback && !place(params[i].type.members, type.pointee()))
      return false;
  }
  return true;
}

// A cautious guess keeps the fuzzer from doing wrong, but is no ground to accuse a host.
void drop_guesses(Param& param, bool is_guessed) {
  is_guessed = is_guessed || !param.doubt.empty();
  if (is_guessed) param.type.parent = kNone;
  if (is_guessed) param.type.lifetime = {};
  for (Param& member : param.type.members) drop_guesses(member, is_guessed);
}

// What the profile's rules say of functions that it skips, which is often enough to find their
// structs. A profile's rules need not fit those functions, and then there is nothing.
std::optional<Api> model_without_skips(Target target) {
  target.profile.push_back(
      {.name = "watch", .text = "version = 1\nrules = [{ function = \"*\", skip = \"\" }]"});
  try {
    return target.model();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Some functions are modelled and skipped all the same, for want of a handle to call them with.
bool is_modelled(const Function& function) {
  return function.is_callable() || !function.params.empty();
}

Routine plan_function(const Function& function, const Function& unskipped,
                      const Declaration& declaration) {
  Routine routine{.name = function.name,
                  .table_slot = function.table_slot,
                  .has_unseen_callbacks = std::ranges::any_of(
                      declaration.signature.members,
                      [](const CField& field) { return field.type.points_to(CKind::Function); })};
  routine.has_wide_vectors =
      may_pass_wide_vector(declaration.signature) && __builtin_cpu_supports("avx");
  if (!declaration.is_variadic && !holds_struct_by_value(declaration.signature)) {
    const auto count = static_cast<uint32_t>(declaration.signature.members.size() - 1);
    routine.integer_registers = std::min(routine.integer_registers, count);
  }
  std::vector<Param> params = unskipped.params;
  params.push_back(unskipped.result);
  if (!is_modelled(unskipped) || !place(params, declaration.signature)) return routine;
  for (Param& param : params) drop_guesses(param, false);
  routine.params.assign(params.begin(), params.end() - 1);
  if (!is_modelled(function)) return routine;

  routine.mode = Routine::Mode::Modelled;
  routine.is_release = function.releases != kNone;
  routine.makes_handles = !function.handle_results().empty();
  routine.gives_addresses = std::ranges::any_of(params, [](const Param& param) {
    return param.source != Source::Error && param.source != Source::Status &&
           holds_kind(param.type, Kind::Address);
  });
  routine.has_unseen_callbacks = std::ranges::any_of(params, [](const Param& param) {
    return param.type.kind != Kind::Callback && holds_kind(param.type, Kind::Callback);
  });
  routine.result = std::move(params.back());

  return routine;
}

bool mentions(const CType& type, const std::string& name) {
  return std::ranges::count(type.names, name) != 0 ||
         std::ranges::any_of(type.members, [&](const CField& m) { return mentions(m.type, name); });
}

// `signature` is null for a function that is not declared.
std::vector<int> shared_types_in(const CType* signature, const Api& api) {
  std::vector<int> types;
  for (int i = 0; i < std::ssize(api.handles); ++i) {
    const HandleType& handle = api.handles[i];
    if (handle.is_shared && (signature == nullptr || mentions(*signature, handle.name)))
      types.push_back(i);
  }
  return types;
}

const Declaration& declaration_of(const Function& function, const Target& target) {
  return *std::ranges::find_if(target.declarations, [&](const Declaration& declaration) {
    return declaration.line == function.line && declaration.name == function.name &&
           declaration.table.empty() != function.table_slot.has_value();
  });
}

// A host may call functions of a header that we were not given. Those of the binding are told from
// those of the runtime, which one library may hold too, by how their names start.
void add_undeclared_exports(const Target& target, const Api& api, Plan& plan) {
  constexpr size_t kPrefix = 3;
  std::set<std::string> prefixes;
  for (const Function& function : api.functions) prefixes.insert(function.name.substr(0, kPrefix));
  for (const std::string& symbol : exported_functions(dynamic_symbols(target.library))) {
    if (api.find_function(symbol) == kNone && prefixes.contains(symbol.substr(0, kPrefix)))
      plan.routines.push_back({.name = symbol, .shared_types = shared_types_in(nullptr, api)});
  }
}

// Whether a handle may rely on another, or on something that the host has lent with no deleter.
bool ties_handles(const Param& param) {
  const Lifetime::Until until = param.type.lifetime.until;
  return param.type.parent != kNone || until == Lifetime::Until::HandleReleased ||
         until == Lifetime::Until::ProgramEnd ||
         (param.type.kind != Kind::Callback &&
          std::ranges::any_of(param.type.members, ties_handles));
}

std::vector<int> independent_types(const Api& api) {
  std::set<int> tied;
  for (const Function& function : api.functions) {
    std::vector<Param> params = function.params;
    params.push_back(function.result);
    if (std::ranges::none_of(params, ties_handles)) continue;
    for (const Param& param : params)
      for_each_handle(param.type, [&](const Type& type) { tied.insert(type.handle); });
  }
  std::vector<int> types;
  for (int i = 0; i < std::ssize(api.handles); ++i) {
    if (!tied.contains(i) && !api.handles[i].is_shared) types.push_back(i);
  }
  return types;
}

}  // namespace

Plan make_plan(const Target& target, const Api& api) {
  const ErrorChannel& errors = api.errors;
  Plan plan{.handles = api.handles,
            .code_sets = api.code_sets,
            .table = api.table,
            .success = errors.success,
            .errors_are_polled = errors.poll != kNone || errors.make != kNone,
            .independent_types = independent_types(api)};
  if (!api.runtime.empty()) plan.storage_reader = own_library(api.runtime + "-storage");
  const std::optional<Api> unskipped = model_without_skips(target);
  const std::vector<int> error_functions = errors.functions();
  for (int i = 0; i < std::ssize(api.functions); ++i) {
    const Function& function = api.functions[i];
    if (!function.is_available || std::ranges::count(error_functions, i) > 0) continue;
    const Declaration& declaration = declaration_of(function, target);
    Routine& routine = plan.routines.emplace_back(
        plan_function(function, unskipped ? unskipped->functions[i] : function, declaration));
    routine.function = i;
    if (routine.mode == Routine::Mode::Opaque || routine.gives_addresses)
      routine.shared_types = shared_types_in(&declaration.signature, api);
    if (api.table && function.name == api.table->entry) routine.mode = Routine::Mode::TableEntry;
    // One that returns nothing and takes only memory, as a string's release function does, can
    // give no handle.
    const std::vector<CField>& fields = declaration.signature.members;
    if (routine.mode == Routine::Mode::Opaque && fields.size() == 2 &&
        fields[0].type.points_to(CKind::Char) && fields[1].type.kind == CKind::Void) {
      plan.routines.pop_back();
    }
  }
  add_undeclared_exports(target, api, plan);
  if (plan.routines.size() > Journal::kMostRoutines) {
    throw InputError("{}: has more than {} functions", target.library, Journal::kMostRoutines);
  }
  for (CodeSet& set : plan.code_sets) {
    for (Code& code : set.codes) {
      if (code.getter != kNone)
        code.getter = index_by_name(plan.routines, api.functions[code.getter].name);
    }
  }
  return plan;
}

}  // namespace bindsan::watch
