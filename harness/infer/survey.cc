#include "harness/infer/survey.h"

#include <algorithm>

#include "harness/api/model.h"
#include "harness/support/error.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;
using Place = Survey::Errors::Place;

constexpr std::string_view kErrorWords = "error,err,status,errno,errmsg";

const CType& result_of(const Declaration& function) {
  return function.signature.members.back().type;
}

size_t arity(const Declaration& function) { return function.signature.members.size() - 1; }

bool is_named_like_error(const CType& type) {
  const CType& named = type.names.empty() && type.kind == CKind::Pointer ? type.pointee() : type;
  return std::ranges::any_of(named.names, [](const std::string& name) {
    return has_word(name, kErrorWords) || has_word(name, "result,rc,retcode,return");
  });
}

// The commonest key, and its count.
std::pair<std::string, size_t> commonest(const std::map<std::string, size_t>& counts) {
  const auto found =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return found == counts.end() ? std::pair<std::string, size_t>()
                               : std::pair(found->first, found->second);
}

int64_t success_of(const CType& code) {
  const auto found = std::ranges::find_if(
      code.members, [](const CField& c) { return has_word(c.name, "ok,success"); });
  return code.kind == CKind::Int && found != code.members.end() ? found->value : 0;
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
    if (!declaration.is_exported) continue;
    functions.push_back(&declaration);
    if (!file_comments.contains(declaration.file)) {
      file_comments.emplace(declaration.file, leading_comments(read_file(declaration.file)));
    }
  }
  find_error_place();
  for (const Declaration* function : functions) {
    const std::vector<const CField*> inputs = inputs_of(*function);
    const bool takes_memory = inputs.size() == 1 && inputs.front()->type.names.empty() &&
                              (inputs.front()->type.points_to(CKind::Char) ||
                               inputs.front()->type.points_to(CKind::Void));
    if (takes_memory && has_word(function->name, "free,release,dispose"))
      string_releases.push_back(function->name);
    const CKind result = result_of(*function).kind;
    if (arity(*function) == 0 &&
        ends_with_word(function->name, "init,initialize,initialise,startup") &&
        result != CKind::Pointer && result != CKind::Record && result != CKind::IrregularRecord) {
      setup.push_back(function->name);
    }
  }
  find_error_functions();
  find_handles();
}

void Survey::find_error_place() {
  std::map<std::string, size_t> in_params;
  std::map<std::string, size_t> in_results;
  for (const Declaration* function : functions) {
    for (const CField& field : function->signature.members) {
      const bool is_output =
          field.type.kind == CKind::Pointer && !field.type.pointee().is_const &&
          (field.type.points_to(CKind::Pointer) || field.type.points_to(CKind::Int));
      if (field.name != "return" && is_output && has_word(field.name, kErrorWords))
        ++in_params[field.type.spelling];
    }
    const CType& result = result_of(*function);
    // A plain int has to be nearly universal to be taken for a status.
    if (is_named_like_error(result)) in_results[result.spelling] += 2;
    if (result.spelling == "int" || result.spelling == "int32_t") ++in_results[result.spelling];
    const bool gives_error = result.points_to(CKind::Char) || result.kind == CKind::Int;
    if (arity(*function) == 0 && gives_error && has_word(function->name, kErrorWords) &&
        !has_word(function->name, "clear") &&
        (errors.poll.empty() || result.points_to(CKind::Char))) {
      errors.poll = function->name;
    }
  }
  const auto [param, params] = commonest(in_params);
  const auto [result, results] = commonest(in_results);
  if (params * 4 >= functions.size()) {
    errors = {.place = Place::Param, .type = param};
  } else if (results * 10 >= functions.size() * 7) {
    errors = {.place = Place::Result, .type = result};
  } else if (!errors.poll.empty()) {
    errors.place = Place::Poll;
  }
}

void Survey::find_error_functions() {
  const CType* error = nullptr;
  for (const Declaration* function : functions) {
    for (const CField& field : function->signature.members) {
      if (is_error(field))
        error = errors.place == Place::Param ? &field.type.pointee() : &field.type;
    }
    if (function->name != errors.poll) continue;
    error = &result_of(*function);
    // One that resets the error has nowhere left to keep its text.
    const std::string stated = string_release(Prose(function->comment), *error);
    errors.release =
        stated.empty() && has_word(function->name, "reset,take,pop") ? "unknown" : stated;
  }
  if (error == nullptr) return;
  errors.success = success_of(*error);
  errors.object = error->kind == CKind::Pointer ? handle_name_of(*error) : "";
  if (errors.place != Place::Poll && error->kind == CKind::Pointer) {
    errors.release =
        errors.object.empty() && string_releases.size() == 1 ? string_releases.front() : "unknown";
  }
  for (const Declaration* function : functions) {
    if (function->name != errors.poll) consider_error_function(*function, *error);
  }
}

void Survey::consider_error_function(const Declaration& function, const CType& error) {
  const bool takes_error = arity(function) == 1 && !error.points_to(CKind::Char) &&
                           function.signature.members.front().type.spelling == error.spelling;
  const bool names_error = has_word(function.name, kErrorWords);
  const bool is_global = arity(function) == 0 && names_error;
  const CType& result = result_of(function);
  const bool gives_text = result.points_to(CKind::Char) && result.pointee().is_const;
  if (errors.object.empty() ? error.kind == CKind::Int && names_error && (takes_error || is_global)
                            : takes_error) {
    if (gives_text) errors.message = function.name;
    if (!errors.object.empty() && has_word(function.name, kReleaseWords))
      errors.release = function.name;
  }
  if (is_global && result.kind == CKind::Void && has_word(function.name, "clear,reset"))
    errors.clear = function.name;
}

void Survey::find_handles() {
  std::vector<std::string> released;
  for (const Declaration* function : functions) {
    if (const auto inputs = inputs_of(*function);
        inputs.size() == 1 && has_word(function->name, kReleaseWords)) {
      released.push_back(handle_name_of(inputs.front()->type));
    }
  }
  for (const Declaration* function : functions) {
    for (const CField& field : function->signature.members) {
      const bool is_indirect =
          handle_name_of(field.type).empty() && field.type.kind == CKind::Pointer;
      const CType& type = is_indirect ? field.type.pointee() : field.type;
      const std::string name = handle_name_of(type);
      if (name.empty() || name == errors.object || index_by_name(handles, name) != kNone) continue;
      // A struct whose fields can be seen is data, unless there is a function to release it.
      const bool is_opaque = type.kind == CKind::Pointer && type.pointee().members.empty();
      if (!is_opaque && std::ranges::count(released, name) == 0) continue;
      handles.push_back({.name = name, .is_tensor = has_word(name, "tensor,array,ndarray,matrix")});
    }
  }
  for (Handle& handle : handles) find_handle_functions(handle);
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
    if (product_of(*function) != &handle) continue;
    const bool is_deep = ends_with_word(function->name, "clone,copy,duplicate") &&
                         !has_word(function->name, "shallow");
    if (is_deep && handle.is_tensor && handle.read.empty()) handle.read = function->name;
    if (has_word(function->name, "alias,shallow") || (is_deep && handle.copy.empty()))
      handle.copy = function->name;
  }
}

const Survey::Handle* Survey::handle_of(const CType& type) const {
  const int index = index_by_name(handles, handle_name_of(type));
  return index == kNone ? nullptr : &handles[index];
}

bool Survey::is_error(const CField& field) const {
  if (field.type.spelling != errors.type) return false;
  return field.name == "return" ? errors.place == Place::Result
                                : errors.place == Place::Param && has_word(field.name, kErrorWords);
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
  const CType& last = inputs.back()->type;
  const bool is_output =
      last.kind == CKind::Pointer && handle_of(last) == nullptr && !last.pointee().is_const;
  return is_output ? handle_of(last.pointee()) : nullptr;
}

std::string Survey::string_release(const Prose& comment, const CType& string) const {
  for (const std::string& release : string_releases) {
    if (comment.names(release)) return release;
  }
  if (comment.says(
          "do not free,not be freed,not free,belongs to,owned by,valid,lives,live as,lasts,static"))
    return "none";
  if (comment.says("free(),with free")) return "free";
  const bool is_mutable = string.kind == CKind::Pointer && !string.pointee().is_const;
  return is_mutable && string_releases.size() == 1 ? string_releases.front() : "";
}

}  // namespace bindsan
