// The error channel, from what exception handlers store.
#include "harness/infer/source/source_survey.h"

namespace bindsan {
namespace {

using Place = Survey::Errors::Place;

struct StoredError {
  Provenance provenance;
  size_t setters = 0;
  size_t clearers = 0;  // The setters that also set it when nothing has failed.
};

std::map<std::string, StoredError> stored_errors(const Survey& survey, const SourceSurvey& source) {
  std::map<std::string, StoredError> errors;
  for (const Declaration* function : survey.functions) {
    const FunctionFacts* facts = source.facts_of(function->name);
    if (facts == nullptr) continue;
    for (const auto& [global, provenance] : facts->globals_set_on_failure) {
      StoredError& error = errors[global];
      error.provenance.join(provenance);
      ++error.setters;
      error.clearers += facts->globals_set_otherwise.count(global);
    }
  }
  return errors;
}

}  // namespace

void revise_error_channel(Survey& survey, const SourceSurvey& source) {
  Survey::Errors& channel = survey.errors;
  if (channel.place != Place::Nowhere && channel.place != Place::Poll) return;
  const std::map<std::string, StoredError> errors = stored_errors(survey, source);
  for (const Declaration* function : survey.functions) {
    const FunctionFacts* facts = source.facts_of(function->name);
    if (facts == nullptr || arity(*function) > 0 ||
        !result_of(*function).points_to(CType::Kind::Char)) {
      continue;
    }
    const auto found = errors.find(facts->result.global);
    if (found == errors.end()) continue;
    const StoredError& error = found->second;
    const bool takes_it = facts->globals_set_otherwise.contains(found->first);
    // An error that stays would be taken for a failure of every later call.
    if (!takes_it && error.clearers < error.setters && channel.clear.empty()) continue;
    if (channel.poll != function->name) {
      channel = {
          .place = Place::Poll, .poll = function->name, .release = takes_it ? "unknown" : ""};
    }
    if (channel.release == "unknown" && takes_it) {
      if (error.provenance.is_only({Origin::Malloc})) channel.release = "free";
      if (error.provenance.is_only({Origin::Static, Origin::Borrowed})) channel.release = "none";
    }
    return;
  }
}

}  // namespace bindsan
