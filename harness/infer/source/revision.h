// One function while the rules from its header are being corrected from its body.
//
// The body wins over names and guesses. It never wins over what the header promises, nor over a
// length that the function is told: there, a difference is the bug that is looked for.
#pragma once

#include <string>
#include <vector>

#include "harness/infer/function_reader.h"
#include "harness/infer/source/source_survey.h"

namespace bindsan {

// A parameter or a field of a struct, among the others.
struct Slot {
  const std::vector<CField>& siblings;
  size_t index;
  std::string prefix;  // "Struct." for a field.

  const CField& field() const { return siblings[index]; }
  std::string path() const { return prefix + field().name; }
};

struct Revision {
  // Does nothing if the header states one of the settings.
  void settle(const std::string& param, Reading settings, std::string doubt = "",
              std::vector<Reading> otherwise = {});
  // Removes these keys from the rules so far.
  void forget(const std::string& param, std::initializer_list<const char*> keys);
  void skip(const std::string& reason) { settle("", {{"skip", reason}}); }

  // The last rule that sets the key, or null.
  const InferredRule* rule_with(const std::string& param, const std::string& key) const;
  // Its text, or nothing.
  std::string setting(const std::string& param, const std::string& key) const;
  bool is_guessed(const std::string& param, const std::string& key) const;
  bool is_stated(const std::string& param, const std::string& key) const;

  FunctionReader reader;  // Holds the rules.
  const SourceSurvey& source;
  const FunctionFacts& facts;
};

// Whether the body has a way of its own to go on when it is null.
bool accepts_null(const ArgumentFacts& argument);

// A pointer that is no handle and no callback.
void revise_pointer(Revision& revision, const Slot& slot);
void revise_handle_param(Revision& revision, const Slot& slot);
// A handle, string or array that the function gives to the host.
void revise_received(Revision& revision, const std::string& param, const CType& type,
                     const Provenance& provenance);

// `rules` are those from the header of the function. They are returned as they are if `source` has
// no body for it.
std::vector<InferredRule> revise_rules(const SourceSurvey& source, const Survey& survey,
                                       const Declaration& function,
                                       std::vector<InferredRule> rules);

}  // namespace bindsan
