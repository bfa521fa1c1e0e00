#include "harness/infer/source/facts.h"

#include <algorithm>

#include "harness/infer/source/walk.h"

namespace bindsan {

void Provenance::join(const Provenance& other) {
  constexpr size_t kMostClasses = 16;
  origins.insert(other.origins.begin(), other.origins.end());
  for (const std::string& name : other.classes) {
    if (classes.size() < kMostClasses && std::ranges::count(classes, name) == 0) {
      classes.push_back(name);
    }
  }
  if (global.empty()) global = other.global;
}

bool Provenance::is_only(const std::set<Origin>& allowed) const {
  return !origins.empty() && std::ranges::includes(allowed, origins);
}

const ArgumentFacts& FunctionFacts::about(const std::string& subject) const {
  static const ArgumentFacts none;
  const auto found = arguments.find(subject);
  return found == arguments.end() ? none : found->second;
}

FunctionFacts read_facts(const Declaration& function, const Implementation& implementation) {
  return Walk(implementation).read(function);
}

}  // namespace bindsan
