#include "harness/infer/survey.h"

#include <algorithm>
#include <span>

#include "harness/api/model.h"
#include "harness/infer/lengths.h"
#include "harness/support/error.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

// The struct that a function's result points to, if that has slots for functions.
std::string table_given_by(const Declaration& function,
                           const std::vector<Declaration>& declarations) {
  if (!result_of(function).points_to(CKind::Record)) return "";
  const std::string& name = result_of(function).pointee().names.back();
  return std::ranges::count(declarations, name, &Declaration::table) > 0 ? name : "";
}

// "nn_tensor_t" and "TensorHandle" are, and "TensorInfo" is not.
bool is_named_like(const std::string& type, std::string_view nouns) {
  std::vector<std::string> words = words_of(type);
  while (words.size() > 1 && has_word(words.back(), "t,s,handle,ref,ptr,opaque,impl"))
    words.pop_back();
  return has_word(words.back(), nouns);
}

// A tag does not tell apart the instances of a template, or the classes of two namespaces.
std::string record_of(const CType& type) {
  if (!type.points_to(CKind::Record)) return "";
  const CType& record = type.pointee();
  return std::ranges::count(record.names, record.spelling) > 0 ? record.spelling : "";
}

// The function of that name takes only `handle`, and gives `product`.
void consider_maker(Survey::Handle& handle, const std::string& name,
                    const Survey::Handle& product) {
  if (handle.releases.empty()) {
    const bool is_plainest = handle.finish.empty() || name.size() < handle.finish.size();
    if (&product != &handle && has_word(name, kFinishWords) && is_plainest) handle.finish = name;
  } else if (&product == &handle) {
    if (has_word(name, "sharing,retain,ref,incref,addref")) handle.is_shared = true;
    const bool is_deep = ends_with_word(name, "clone,copy,duplicate") && !has_word(name, "shallow");
    if (is_deep && handle.is_tensor && handle.read.empty()) handle.read = name;
    if (has_word(name, "alias,shallow") || (is_deep && handle.copy.empty())) handle.copy = name;
  }
}

}  // namespace

std::string handle_name_of(const CType& type) {
  if (type.kind == CKind::Int) {
    const bool is_id = type.members.empty() && type.size >= 4 && !type.names.empty() &&
                       has_word(type.names.front(), "handle");
    return is_id ? type.names.front() : "";
  }
  if (!type.points_to(CKind::Record) && !type.points_to(CKind::Void)) return "";
  if (!type.names.empty()) return type.names.front();
  return type.pointee().names.empty() ? "" : type.pointee().names.front();
}

Survey::Survey(const std::vector<Declaration>& declarations) {
  for (const Declaration& declaration : declarations) {
    if (file_comments.contains(declaration.file) ||
        (!declaration.is_exported && !declaration.in_named_header))
      continue;
    const std::string source = read_file(declaration.file);
    file_comments.emplace(declaration.file, leading_comments(source));
    std::ranges::move(integer_macros(source), std::back_inserter(macros));
  }
  find_table(declarations);
  for (const Declaration& declaration : declarations) {
    const bool is_in_table = !table.type.empty() && declaration.table == table.type;
    if (!declaration.is_exported && !is_in_table) continue;
    functions.push_back(&declaration);
    file_comments.try_emplace(declaration.file, "");
    can_abort = can_abort || ends_with_word(declaration.name, "abort,assert,panic");
  }
  const bool has_status_object = find_status_object();
  if (!has_status_object) find_error_place();
  for (const Declaration* function : functions) {
    const std::vector<const CField*> inputs = inputs_of(*function);
    const bool takes_memory = inputs.size() == 1 && inputs.front()->type.names.empty() &&
                              (inputs.front()->type.points_to(CKind::Char) ||
                               inputs.front()->type.points_to(CKind::Void));
    if (takes_memory && has_word(function->name, "free,release,dispose"))
      string_releases.push_back(function->name);
  }
  find_setup();
  if (!has_status_object) find_error_functions();
  find_handles();
}

void Survey::find_imports(const std::vector<Declaration>& declarations, std::string_view symbols) {
  const std::string lines = "\n" + std::string(symbols);
  for (const Declaration& declaration : declarations) {
    if (declaration.in_named_header && !declaration.is_exported &&
        lines.find("\n" + declaration.name + " U") != std::string::npos)
      imports.push_back(declaration.name);
  }
}

// A table holds more functions than the library exports.
void Survey::find_table(const std::vector<Declaration>& declarations) {
  auto most = std::ranges::count_if(declarations, &Declaration::is_exported);
  const auto consider = [&](Table candidate) {
    const auto slots = std::ranges::count(declarations, candidate.type, &Declaration::table);
    if (candidate.type.empty() || slots <= most) return;
    most = slots;
    table = std::move(candidate);
  };
  const auto version = std::ranges::find_if(
      macros, [](const Macro& macro) { return macro.name.ends_with("API_VERSION"); });
  for (const Declaration& entry : declarations) {
    const std::string base =
        entry.is_exported && arity(entry) == 0 ? table_given_by(entry, declarations) : "";
    if (base.empty()) continue;
    consider({.type = base, .entry = entry.name});
    for (const Declaration& slot : declarations) {
      if (slot.table != base || version == macros.end() || arity(slot) != 1 ||
          !slot.signature.members.front().type.is_integer())
        continue;
      consider({.type = table_given_by(slot, declarations),
                .entry = entry.name,
                .selector = slot.name,
                .version = version->value});
    }
  }
}

void Survey::find_setup() {
  for (const Declaration* function : functions) {
    const CKind result = result_of(*function).kind;
    if (!ends_with_word(function->name, "init,initialize,initialise,startup") ||
        result == CKind::Pointer || result == CKind::Record || result == CKind::IrregularRecord)
      continue;
    const bool needs_no_object = std::ranges::all_of(
        std::span(function->signature.members).first(arity(*function)), [&](const CField& f) {
          return (f.type.is_integer() && handle_name_of(f.type).empty()) ||
                 f.type.kind == CKind::Bool ||
                 (f.type.kind == CKind::Pointer && f.type.pointee().is_const &&
                  Prose(function->comment).entry_for(f.name).affirms(kMayBeNull));
        });
    const bool is_general =
        words_of(function->name).size() <= 2 ||
        Prose(function->comment)
            .says("before any,before all,before using,called first,call once,called once");
    if (arity(*function) == 0 ||
        (needs_no_object && is_general && arity(*function) <= kMostSetupParams))
      setup.push_back(function->name);
  }
}

void Survey::find_handles() {
  std::vector<std::string> managed;
  for (const Declaration* function : functions) {
    if (const auto inputs = inputs_of(*function);
        inputs.size() == 1 && has_word(function->name, kReleaseWords)) {
      managed.push_back(handle_name_of(inputs.front()->type));
    }
    const CType& result = result_of(*function);
    if (result.points_to(CKind::Record) && !result.pointee().is_const)
      managed.push_back(handle_name_of(result));
  }
  for (const Declaration* function : functions) {
    for (const CField& field : function->signature.members) {
      const bool is_indirect =
          handle_name_of(field.type).empty() && field.type.kind == CKind::Pointer;
      const CType& type = is_indirect ? field.type.pointee() : field.type;
      const std::string name = handle_name_of(type);
      if (name.empty() || name == errors.object || name == "FILE" ||
          index_by_name(handles, name) != kNone)
        continue;
      // A struct whose fields can be seen is data, unless a function makes or releases it.
      const bool is_opaque = type.kind == CKind::Pointer && type.pointee().members.empty();
      if (!is_opaque && std::ranges::count(managed, name) == 0) continue;
      // A header may have a second typedef for a pointer to a constant one.
      if (const Handle* same = handle_of(type)) {
        handles[same - handles.data()].name = same->record;
        continue;
      }
      handles.push_back({.name = name,
                         .record = record_of(type),
                         .is_tensor = is_named_like(name, "tensor,array,ndarray,matrix"),
                         .is_bound = is_named_like(name, "context,ctx")});
    }
  }
  for (Handle& handle : handles) find_handle_functions(handle);
  find_homes();
  for (Handle& handle : handles) find_variants(handle);
}

// Which objects live in which.
void Survey::find_homes() {
  const auto editable = [&](const Handle* handle) -> Handle& {
    return handles[handle - handles.data()];
  };
  for (Handle& handle : handles) handle.is_arena = handle.is_bound && !handle.releases.empty();
  for (size_t round = 0; round < handles.size(); ++round) {
    for (const Declaration* function : functions) {
      const Handle* product = product_of(*function);
      const Handle* home =
          arity(*function) > 0 ? handle_of(function->signature.members.front().type) : nullptr;
      if (product == nullptr || home == nullptr || home == product) continue;
      if (home->is_bound) editable(product).is_bound = true;
      if (!home->releases.empty() && product->releases.empty() &&
          has_word(function->name, "new,create,alloc,make"))
        editable(home).is_arena = true;
    }
  }
}

// Subclasses behind one type have families of functions: nn_Linear_ctor, nn_Linear_forward.
void Survey::find_variants(Handle& handle) const {
  constexpr size_t kFewestVariants = 3;
  if (handle.is_tensor) return;
  std::map<std::string, std::vector<std::string>> by_prefix;
  for (const Declaration* maker : functions) {
    const size_t first = maker->name.find('_');
    const size_t last = maker->name.rfind('_');
    if (first == last || product_of(*maker) != &handle ||
        !ends_with_word(maker->name, "ctor,new,create"))
      continue;
    const std::string family = maker->name.substr(0, last + 1);
    const std::string variant = maker->name.substr(first + 1, last - first - 1);
    const bool has_own_function = std::ranges::any_of(functions, [&](const Declaration* user) {
      return user != maker && user->name.starts_with(family) && arity(*user) > 0 &&
             handle_of(user->signature.members.front().type) == &handle;
    });
    if (has_own_function && !has_word(handle.name, lower_case(variant)))
      by_prefix[maker->name.substr(0, first)].push_back(variant);
  }
  for (auto& [prefix, variants] : by_prefix) {
    if (variants.size() < std::max(kFewestVariants, handle.variants.size())) continue;
    handle.variants = std::move(variants);
    handle.variant_functions = prefix + "_%_*";
  }
}

void Survey::find_handle_functions(Handle& handle) const {
  std::vector<const Declaration*> unary;
  for (const Declaration* function : functions) {
    std::vector<const CField*> inputs = inputs_of(*function);
    if (inputs.size() == 2 && product_of(*function) != nullptr &&
        handle_of(result_of(*function)) == nullptr) {
      inputs.pop_back();
    }
    if (inputs.size() == 1 && handle_of(inputs.front()->type) == &handle) unary.push_back(function);
  }
  for (const std::string_view word : split(kReleaseWords, ',')) {
    for (const Declaration* function : unary) {
      const CField& result = function->signature.members.back();
      if (has_word(function->name, word) && product_of(*function) == nullptr &&
          (result.type.kind == CKind::Void || result.type.kind == CKind::Int) &&
          std::ranges::count(handle.releases, function->name) == 0) {
        handle.releases.push_back(function->name);
      }
    }
  }
  for (const Declaration* function : unary) {
    if (const Handle* product = product_of(*function))
      consider_maker(handle, function->name, *product);
  }
  // Where results come first, as in memcpy.
  const auto copies_to_first = [&](const Declaration* function) {
    const std::vector<const CField*> inputs = inputs_of(*function);
    return inputs.size() == 2 && inputs[0]->type.kind == CKind::Pointer &&
           handle_of(inputs[0]->type) == nullptr &&
           handle_of(inputs[0]->type.pointee()) == &handle &&
           handle_of(inputs[1]->type) == &handle && ends_with_word(function->name, "clone,copy") &&
           (words_of(function->name).size() == 2 || has_word(function->name, "tensor,deep,alias"));
  };
  const auto copier = std::ranges::find_if(functions, copies_to_first);
  if (handle.is_tensor && handle.read.empty() && copier != functions.end())
    handle.read = (*copier)->name;
}

const Survey::Handle* Survey::handle_of(const CType& type) const {
  const std::string name = handle_name_of(type);
  const std::string record = record_of(type);
  const auto found = std::ranges::find_if(handles, [&](const Handle& handle) {
    return handle.name == name || (!record.empty() && handle.record == record);
  });
  return found == handles.end() ? nullptr : &*found;
}

std::vector<const CField*> Survey::inputs_of(const Declaration& function) const {
  std::vector<const CField*> inputs;
  for (const CField& field : function.signature.members) {
    if (field.name != "return" && !is_error(field)) inputs.push_back(&field);
  }
  return inputs;
}

const Survey::Handle* Survey::product_of(const Declaration& function) const {
  if (const Handle* returned = handle_of(result_of(function))) return returned;
  const std::vector<const CField*> inputs = inputs_of(function);
  if (inputs.empty()) return nullptr;
  const auto written_to = [&](const CType& type) {
    const bool is_output =
        type.kind == CKind::Pointer && handle_of(type) == nullptr && !type.pointee().is_const;
    return is_output ? handle_of(type.pointee()) : nullptr;
  };
  if (const Handle* last = written_to(inputs.back()->type)) return last;
  return has_word(function.name, kMakerWords) && !is_plural(inputs.front()->name)
             ? written_to(inputs.front()->type)
             : nullptr;
}

std::string Survey::string_release(const Prose& comment, const CType& string) const {
  for (const std::string& release : string_releases) {
    if (comment.names(release)) return release;
  }
  if (comment.says(
          "do not free,not be freed,not free,belongs to,owned by,valid,as long as,lifetime,static"))
    return "none";
  if (comment.says("free(),with free")) return "free";
  const bool is_mutable = string.kind == CKind::Pointer && !string.pointee().is_const;
  return is_mutable && string_releases.size() == 1 ? string_releases.front() : "";
}

}  // namespace bindsan
