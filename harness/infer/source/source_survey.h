// What a binding's implementation says of it as a whole.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/api/profile.h"
#include "harness/infer/source/facts.h"
#include "harness/infer/survey.h"

namespace bindsan {

class SourceSurvey {
 public:
  // Reads the exported functions that `implementation` defines. It must outlive this.
  SourceSurvey(std::vector<Declaration> declarations, const Implementation& implementation);

  // In these, a plain void* that stands for an object has the name of its class.
  const std::vector<Declaration>& declarations() const { return declarations_; }
  // Corrects a survey of declarations(). `base` is the profile that the inferred one extends.
  void revise(Survey& survey, const Profile& base);

  // Null if the function is not defined.
  const FunctionFacts* facts_of(const std::string& function) const;
  // Whether the function frees its first argument, at least on some path.
  bool frees(const std::string& function) const;
  bool is_class_name(const std::string& handle) const { return void_handles_.contains(handle); }
  // Each gives nothing if there is none.
  std::string codes_of(const std::string& enum_type) const;
  std::string handle_of_class(const std::string& name) const;
  std::string variant_needed(const Survey::Handle& handle, const ArgumentFacts& argument) const;
  std::string variant_made(const Survey::Handle& handle, const Provenance& made) const;
  // The base profile's codes that an integer is named for, if it is compared with one of them.
  std::string codes_compared(const std::string& name, const std::set<int64_t>& numbers) const;
  bool is_dtype_enum(const std::string& enum_type) const;
  bool takes_dtypes() const;

 private:
  // A handle in a signature. Both facts are null if the function is not defined.
  struct Occurrence {
    const CType* type = nullptr;
    const ArgumentFacts* taken = nullptr;
    const Provenance* made = nullptr;
  };

  bool is_a(const std::string& derived, const std::string& base) const;
  bool holds(const Provenance& made, const std::string& name) const;
  void name_void_handles();
  std::vector<Occurrence> occurrences(const Survey& survey, const Survey::Handle& handle) const;
  bool is_plain_data(const Survey& survey, const Survey::Handle& handle) const;
  void find_releases(const Survey& survey, Survey::Handle& handle) const;
  void find_variants(const Survey& survey, Survey::Handle& handle);
  void find_codes(Survey& survey);

  const Implementation& implementation_;
  std::vector<Declaration> declarations_;
  std::map<std::string, FunctionFacts> facts_;
  std::set<std::string> void_handles_;
  std::map<std::string, std::string> handle_by_class_;
  std::map<std::string, std::string> codes_by_enum_;
  std::vector<NamedCodes> base_codes_;
};

// Finds the function that gives what exception handlers have stored, and who frees that.
void revise_error_channel(Survey& survey, const SourceSurvey& source);

}  // namespace bindsan
