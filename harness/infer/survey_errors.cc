// The part of the survey that finds out how a binding reports errors.
#include <algorithm>

#include "harness/infer/survey.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;
using Place = Survey::Errors::Place;

constexpr std::string_view kErrorWords = "error,err,status,errno,errmsg";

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

bool is_named_like_error(const CType& type) {
  const CType& named = type.names.empty() && type.kind == CKind::Pointer ? type.pointee() : type;
  return std::ranges::any_of(named.names, [](const std::string& name) {
    return has_word(name, kErrorWords) || has_word(name, "result,rc,retcode,return");
  });
}

// The host makes one, passes it to a call, and then asks it for a code.
bool Survey::find_status_object() {
  for (const Declaration* maker : functions) {
    const CType& status = result_of(*maker);
    if (arity(*maker) > 0 || !status.points_to(CKind::Record) || !is_named_like_error(status) ||
        !has_word(maker->name, "new,create,make,alloc"))
      continue;
    Errors found{.place = Place::Status,
                 .type = status.spelling,
                 .make = maker->name,
                 .release = "unknown",
                 .object = handle_name_of(status)};
    for (const Declaration* function : functions) {
      if (arity(*function) != 1 ||
          function->signature.members.front().type.spelling != status.spelling)
        continue;
      const CType& result = result_of(*function);
      if (has_word(function->name, kReleaseWords)) {
        found.release = function->name;
      } else if (result.points_to(CKind::Char) && result.pointee().is_const) {
        found.message = function->name;
      } else if (result.kind == CKind::Int && has_word(function->name, "code")) {
        found.code = function->name;
        found.success = success_of(result);
      }
    }
    if (found.code.empty()) continue;
    errors = std::move(found);
    return true;
  }
  return false;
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

bool Survey::is_error(const CField& field) const {
  if (field.type.spelling != errors.type) return false;
  if (field.name == "return") return errors.place == Place::Result;
  return errors.place == Place::Status ||
         (errors.place == Place::Param && has_word(field.name, kErrorWords));
}

bool Survey::reports_errors(const Declaration& function) const {
  return errors.place == Place::Poll ||
         std::ranges::any_of(function.signature.members,
                             [&](const CField& field) { return is_error(field); });
}

}  // namespace bindsan
