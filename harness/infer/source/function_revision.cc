// Goes through a function's parameters, and corrects the rules for its numbers and callbacks.
#include <fmt/format.h>

#include <algorithm>

#include "harness/infer/source/revision.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;
using Integers = std::vector<int64_t>;

void revise_slot(Revision& revision, const Slot& slot);

// An integer that holds a handle, perhaps only for one value of a tag.
void revise_disguised_pointer(Revision& revision, const Slot& slot, const Disguise& disguise) {
  const std::string handle = revision.source.handle_of_class(disguise.type);
  const bool is_one_kind = revision.facts.about(slot.path()).downcasts.size() == 1;
  if (handle.empty() || (disguise.tag.empty() && !is_one_kind) || disguise.tag.ends_with("[]")) {
    return revision.skip(
        fmt::format("it takes the integer '{}' for a pointer to something unknown", slot.path()));
  }
  revision.settle(slot.path(), {{"as", handle}});
  if (!disguise.tag.empty()) revision.settle(disguise.tag, {{"fixed", disguise.tag_value}});
}

void revise_integer(Revision& revision, const Slot& slot) {
  const std::string path = slot.path();
  const ArgumentFacts& facts = revision.facts.about(path);
  if (facts.disguise) return revise_disguised_pointer(revision, slot, *facts.disguise);
  if (!slot.field().type.members.empty()) return;
  const std::string codes = facts.enum_type.empty() ? revision.source.codes_compared(
                                                          slot.field().name, facts.compared_numbers)
                                                    : revision.source.codes_of(facts.enum_type);
  if (!codes.empty()) {
    if (revision.is_stated(path, "codes")) return;
    revision.forget(path, {"values", "hints", "min", "max"});
    return revision.settle(path, {{"codes", codes}});
  }
  const bool picks_device = std::ranges::any_of(facts.uses, [](const CalleeUse& use) {
    return has_word(use.callee, "device") && has_word(use.parameter, "index,ordinal");
  });
  if (picks_device) {
    // A host names only a device that is there: the current one or the first.
    revision.settle(path,
                    {{"values", slot.field().type.is_signed ? Integers{-1, 0} : Integers{0}}});
  } else if (facts.uses.empty() && !facts.compared_numbers.empty() && !is_count(slot.field())) {
    std::set<int64_t> choices = facts.compared_numbers;
    choices.insert(0);
    revision.settle(path, {{"hints", Integers(choices.begin(), choices.end())}});
  }
}

void revise_callback(Revision& revision, const Slot& slot) {
  const std::string path = slot.path();
  const std::vector<CField>& signature = slot.field().type.pointee().members;
  const std::string kind = revision.setting(path, "callback");
  if (kind == "allocator") {
    const ArgumentFacts& array = revision.facts.about(path + "()");
    revise_received(revision, path, signature.back().type.pointee(), array.given);
    // Which elements it fills then depends on the object, so the host must clear them first.
    if (!array.accesses.empty() && std::ranges::all_of(array.accesses, &Access::is_selective)) {
      revision.settle(path, {{"nullable", true}});
    }
  }
  if (kind != "hook") return;
  if (accepts_null(revision.facts.about(path))) revision.settle(path, {{"nullable", true}});
  for (const CField& member : signature) {
    const std::string inner = path + "." + member.name;
    if (revision.facts.about(inner).given.is_only({Origin::Borrowed}) &&
        revision.is_guessed(inner, "ownership")) {
      revision.settle(inner, {{"ownership", "borrowed"}});
    }
  }
}

void revise_struct(Revision& revision, const CType& record) {
  if (record.kind != CKind::Record || record.names.empty()) return;
  for (size_t i = 0; i < record.members.size(); ++i) {
    revise_slot(revision, {record.members, i, record.names.front() + "."});
  }
}

void revise_slot(Revision& revision, const Slot& slot) {
  const CType& type = slot.field().type;
  if (revision.reader.survey.handle_of(type) != nullptr) return revise_handle_param(revision, slot);
  if (type.points_to(CKind::Function)) return revise_callback(revision, slot);
  if (type.is_integer()) return revise_integer(revision, slot);
  if (type.kind == CKind::Pointer) revise_pointer(revision, slot);
  revise_struct(revision, type.kind == CKind::Pointer ? type.pointee() : type);
}

// Its exception handlers return constants that it returns nowhere else, and otherwise it returns 0.
bool returns_status(const FunctionFacts& facts) {
  return facts.other_results.contains(0) && !facts.other_results.contains(std::nullopt) &&
         !facts.failure_results.empty() && !facts.failure_results.contains(std::nullopt) &&
         !facts.failure_results.contains(0) &&
         std::ranges::all_of(facts.other_results, [&](const std::optional<int64_t>& code) {
           return *code <= 0 || facts.failure_results.contains(code);
         });
}

// The model sees a plain void*, and must be told which handle type it is.
void name_void_handles(Revision& revision) {
  for (const CField& field : revision.reader.fields) {
    const bool is_indirect = field.type.points_to(CKind::Pointer);
    const std::string name = handle_name_of(is_indirect ? field.type.pointee() : field.type);
    if (revision.source.is_class_name(name) && revision.rule_with(field.name, "as") == nullptr) {
      revision.settle(field.name, {{"as", name}});
    }
  }
}

}  // namespace

std::vector<InferredRule> revise_rules(const SourceSurvey& source, const Survey& survey,
                                       const Declaration& function,
                                       std::vector<InferredRule> rules) {
  const FunctionFacts* facts = source.facts_of(function.name);
  if (facts == nullptr || std::ranges::count(survey.setup, function.name) > 0) return rules;
  Revision revision{.reader = {survey, function}, .source = source, .facts = *facts};
  revision.reader.rules = std::move(rules);
  if (revision.rule_with("", "skip") != nullptr) return std::move(revision.reader.rules);

  const std::vector<CField>& fields = function.signature.members;
  for (size_t i = 0; i < arity(function); ++i) {
    if (!survey.is_error(fields[i])) revise_slot(revision, {fields, i, ""});
  }
  if (!survey.is_error(fields.back())) {
    revise_received(revision, "return", result_of(function), facts->result);
  }
  if (survey.errors.place == Survey::Errors::Place::Nowhere &&
      result_of(function).kind == CKind::Int && returns_status(*facts)) {
    revision.settle("return", {{"as", "error"}});
  }
  name_void_handles(revision);
  return std::move(revision.reader.rules);
}

}  // namespace bindsan
