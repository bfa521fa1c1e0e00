#pragma once

#include <string>
#include <vector>

namespace bindsan {

// What a function of an assembly has beyond one of a header. assembly_model.h explains the texts.
struct ManagedMember {
  std::string key;     // By which the runner knows it.
  std::string family;  // "Type.Method", which its overloads share.
  std::string text;
  std::vector<std::string> result_texts;  // For each of its handle results.
  bool is_void = false;
  bool is_dispose = false;
  bool gives_shared = false;  // Its object belongs to no program, as that of a static property.
  bool is_global = false;     // It may change how all later calls behave.
};

}  // namespace bindsan
