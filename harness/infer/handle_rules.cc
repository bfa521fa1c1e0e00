// Who owns the handles that a function takes and gives, and which must outlive which.
#include "harness/infer/function_reader.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;
using Handle = Survey::Handle;

constexpr std::string_view kCallerOwns =
    "must release,must free,must be released,must be freed,must be deleted,should be deleted,must "
    "eventually,"
    "caller owns,caller takes ownership,to the caller,by the caller,caller is responsible,caller "
    "is expected to,new "
    "reference";

// The function's own comment says that the host need not keep one object alive for another.
bool is_independent(const FunctionReader& reader) {
  return reader.comment.affirms(
      "any order,may outlive,own reference,is retained,kept alive,can be released,can be freed,can "
      "be deleted,"
      "can be disposed,can be destroyed,may be released,may be freed,may be deleted,may be "
      "destroyed");
}

bool is_consumed(const FunctionReader& reader, const CField& field) {
  constexpr std::string_view kTakes = "takes ownership,take ownership,consumes,is consumed";
  const Prose& comment = reader.comment;
  const Handle* handle = reader.survey.handle_of(field.type);
  if (field.source.find("_Frees_") != std::string::npos ||
      comment.says_before("deletes,frees,destroys,releases", field.name) ||
      (!handle->finish.empty() && has_word(reader.function.name, kFinishWords)))
    return true;
  const Prose about = comment.names(field.name) ? comment.about(field.name) : comment;
  return about.affirms(kTakes) && !about.says("caller") && !handle->is_resident() &&
         (comment.names(field.name) || &field != reader.first_handle());
}

bool lacks_maker(const Survey& survey, const CField& field) {
  const Handle* handle = survey.handle_of(field.type);
  return field.type.kind == CKind::Pointer && handle->releases.empty() &&
         std::ranges::none_of(survey.functions, [&](const Declaration* function) {
           return survey.product_of(*function) == handle;
         });
}

// The argument that a new object is likeliest to depend on, or null.
const CField* likely_parent(const FunctionReader& reader, const Handle& made) {
  const Survey& survey = reader.survey;
  const auto has = [&](bool Handle::* trait) {
    return reader.find_param([&](const CField& f) {
      return survey.handle_of(f.type) != nullptr && survey.handle_of(f.type)->*trait;
    });
  };
  if (const CField* arena = has(&Handle::is_arena)) return arena;
  if (const CField* bound = has(&Handle::is_bound)) return bound;
  return made.is_tensor && !made.releases.empty() ? nullptr : reader.first_handle();
}

void read_resident(FunctionReader& reader, const std::string& param, const Handle& handle) {
  const CField* home = likely_parent(reader, handle);
  if (home != nullptr) reader.set(param, {{"parent", home->name}});
  if (!handle.finish.empty()) return;
  reader.set(param, {{"ownership", "borrowed"}});
  const Handle* holder = home != nullptr ? reader.survey.handle_of(home->type) : nullptr;
  if (holder == nullptr || (!holder->is_arena && !holder->releases.empty())) {
    reader.guess(param, {{"release", "unknown"}},
                 "nothing is known to release it, so no leak is reported");
  }
}

void read_ownership(FunctionReader& reader, const std::string& param, const Handle& handle) {
  const std::string& name = reader.function.name;
  const CField* source = reader.first_handle();
  const bool is_like_source = reader.find_param([&](const CField& f) {
    return reader.survey.handle_of(f.type) == &handle;
  }) != nullptr;
  const bool is_stated =
      has_word(name, kMakerWords) || reader.comment.affirms(kCallerOwns) ||
      reader.survey.file_comments.at(reader.function.file).affirms_of_all(kCallerOwns);
  const bool is_usual = handle.is_tensor && (source == nullptr || is_like_source) &&
                        !has_word(name, "get,default,current");
  // There would be nothing else to release.
  const bool is_only_maker =
      source == nullptr && !has_word(name, "default,current,global") &&
      std::ranges::count(reader.survey.functions, &handle, [&](const Declaration* function) {
        return reader.survey.product_of(*function);
      }) == 1;
  if (is_stated || is_usual || is_only_maker) return;
  reader
      .guess(param, {{"ownership", "unknown"}},
             "who owns it is not known, so it is neither used nor released")
      .on_trial = Reading();
}

}  // namespace

void read_received_handle(FunctionReader& reader, const std::string& param, const CType& type) {
  const Handle& handle = *reader.survey.handle_of(type);
  const bool is_const = type.kind == CKind::Pointer && type.pointee().is_const;
  if (is_const ||
      reader.comment.says("do not free,not be freed,do not release,not be released,borrowed") ||
      (reader.comment.about(param).says("owned by") && !reader.comment.affirms(kCallerOwns))) {
    reader.guess(param, {{"as", "address"}},
                 "it is borrowed for a time that is not known, so it is not used");
    // The comment may have been about something else.
    if (has_word(reader.function.name, kMakerWords)) reader.set(param, {{"release", "unknown"}});
    return;
  }
  if (handle.releases.empty()) return read_resident(reader, param, handle);
  read_ownership(reader, param, handle);
  if (reader.first_handle() == nullptr) return;
  if (reader.comment.says("must outlive,must not outlive,valid while,valid as long,valid until")) {
    reader.add(param, {{"parent", reader.first_handle()->name}}, Certainty::Stated);
  } else if (const CField* parent = likely_parent(reader, handle);
             parent != nullptr &&
             (!is_independent(reader) || reader.survey.handle_of(parent->type)->is_arena)) {
    reader.guess(param, {{"parent", parent->name}},
                 "it may depend on what it was made from, so it is released first");
  }
}

void read_handle_param(FunctionReader& reader, const CField& field) {
  if (reader.may_be_null(field)) reader.add(field.name, {{"nullable", true}}, Certainty::Stated);
  if (lacks_maker(reader.survey, field) &&
      (has_word(field.name, "pool,threadpool") ||
       (field.type.pointee().is_const && has_word(field.name, "opts,options")))) {
    reader.guess(field.name, {{"nullable", true}}, "nothing makes one, so null is passed")
        .otherwise = {{{"nullable", false}}};
  }
  if (is_consumed(reader, field)) {
    reader.add(field.name, {{"ownership", "consumed"}}, Certainty::Stated);
    return;
  }
  const Survey& survey = reader.survey;
  const Handle* product = survey.product_of(reader.function);
  const Handle* holder =
      product != nullptr ? product : survey.handle_of(reader.first_handle()->type);
  const Handle* handle = survey.handle_of(field.type);
  const bool is_parent =
      &field == (product != nullptr ? likely_parent(reader, *product) : reader.first_handle());
  // What lives in an arena stays for as long as its neighbours do.
  const bool is_neighbour = handle->releases.empty() && holder->releases.empty();
  if (is_parent || holder->is_tensor || is_neighbour || is_independent(reader)) return;
  InferredRule& rule =
      reader.guess(field.name, {{"kept", "program"}},
                   "the function may keep it without owning it, so it is released last");
  if (!handle->releases.empty() &&
      has_word(reader.function.name,
               "add,append,push,insert,put,set,register,attach,bind,move,take"))
    rule.otherwise = {{{"ownership", "consumed"}, {"kept", "call"}}};
}

}  // namespace bindsan
