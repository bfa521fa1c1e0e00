// For the files that apply a profile's rules.
#pragma once

#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/api/model.h"
#include "harness/api/profile.h"

namespace bindsan {

// Which way a value travels decides the default ownership, and whether the host may leave an
// unexplained pointer alone or would have to make one up.
enum class Flow : uint8_t { ToBinding, ToHost, ToCallback };

// One parameter or field among its siblings, with the settings of the rules that select it.
struct Place {
  const std::vector<CField>& siblings;
  int index;
  std::string path;
  Settings settings;

  const CField& field() const { return siblings[index]; }

  // Each reads some of the settings, and throws InputError if they are wrong.
  Role role() const;
  Lifetime lifetime() const;
  Length length(Flow flow, const Api& api) const;
  // Of each array in an array of arrays.
  Length item_length(const Api& api) const;
  // The index of the sibling that the setting with that key names.
  int sibling(std::string_view key) const;

  // Each fills in the kind of `type` and what values it takes.
  void describe_number(Type& type, const CType& c, const Api& api) const;
  void describe_file(Type& type, Kind kind, const Api& api) const;

  // A rule that selects by name meets parameters of many types, and each takes what fits it.
  template <typename T>
  std::vector<Literal> literals(std::string_view key) const {
    std::vector<Literal> result;
    for (const Literal& item : settings.list(key)) {
      if (std::holds_alternative<T>(item)) result.push_back(item);
    }
    return result;
  }
};

// "first" is the first parameter, and "return" kResult.
int sibling_named(const std::vector<CField>& siblings, const std::string& name,
                  const Setting& setting);

Expression read_expression(const Settings& settings, std::string_view key,
                           const std::vector<CField>& siblings, const Api& api);

}  // namespace bindsan
