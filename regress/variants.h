// The test bindings that the build makes, and their planted faults.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "bindsan/testing.h"
#include "harness/support/files.h"

namespace bindsan {

// `binding` is the name of its folder, and `variant` "correct" or the name of a fault.
fs::path variant_library(const std::string& binding, const std::string& variant);
fs::path binding_folder(const std::string& binding);
fs::path binding_header(const std::string& binding);
std::string specimen_profile();
// Somebody else's binding: $<PREFIX>_LIBRARY is its built library, and $<PREFIX>_HEADERS the folder
// of its headers. There are no headers unless both are set.
struct OutsideBinding {
  fs::path library;
  std::vector<fs::path> headers;
};
OutsideBinding outside_binding(const std::string& prefix, std::string_view header_start);

// The bytes of a module that takes a tensor of any shape.
std::string torchscript_sample();

// A line of faults.txt.
struct PlantedFault {
  std::string binding;
  std::string name;
  std::string kind;
  std::string function;
};

inline std::ostream& operator<<(std::ostream& stream, const PlantedFault& fault) {
  return stream << fault.name;
}

std::vector<PlantedFault> planted_faults(const std::string& binding);

// A variant with several faults.
struct FaultMix {
  std::string name;
  std::vector<PlantedFault> faults;
};

inline std::ostream& operator<<(std::ostream& stream, const FaultMix& mix) {
  return stream << mix.name;
}

std::vector<FaultMix> fault_mixes(const std::string& binding);

// The specimen with and without one fault. So that the tests of a fault can themselves be tested,
// $SPECIMEN_FAULTS=none takes it out of the faulty one, and =all puts it into the correct one.
struct SpecimenPair {
  explicit SpecimenPair(const std::string& fault);

  fs::path faulty_library;
  fs::path correct_library;
  Binding faulty;
  Binding correct;
};

}  // namespace bindsan
