// What inference has concluded about one function or parameter, and on what grounds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace bindsan {

using RuleValue = std::variant<bool, int64_t, std::string, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;

// One way to understand a function or parameter: keys of a profile's rule, with their values.
using Reading = std::map<std::string, RuleValue>;

// From the weakest evidence to the strongest.
enum class Certainty : uint8_t {
  Guessed,      // From types and positions, or chosen only because it does least harm.
  Named,        // From a name.
  Stated,       // By an annotation or a comment.
  Tried,        // By calls in a worker.
  Implemented,  // Read from the source.
};

struct InferredRule {
  std::string function;
  std::string param;  // Empty for the function as a whole.
  Reading settings;
  Certainty certainty = Certainty::Named;
  std::string doubt;  // What is not known, and what follows from that.
  // Each is laid over `settings`. A crash that goes away under one of them is no finding.
  std::vector<Reading> otherwise;
  // Takes the place of these cautious settings if a trial shows no fault under it.
  std::optional<Reading> on_trial;
};

// Adds a rule that has better evidence. Earlier rules for its parameter lose the keys that it sets,
// their doubts about those, and the other readings that differ in them.
void overrule(std::vector<InferredRule>& rules, InferredRule better);

}  // namespace bindsan
