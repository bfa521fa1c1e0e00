// Writes the calls of a program of an assembly as C#. Each argument has exactly the type of its
// parameter, so that the compiler chooses the same overload.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/program/program.h"

namespace bindsan {

struct CSharpOptions {
  bool guards_arrays = false;  // Arrays of numbers go through Guarded.
  bool disposes = false;       // Of all that is left, at the end.
};

struct CSharpCalls {
  std::vector<std::string> lines;
  std::map<std::string, std::string>
      files;  // The bytes of each that FileOf or BytesOf is asked for.
};

// `files` has the content of each of Api::files.
CSharpCalls csharp_calls(const Api& api, const Program& program,
                         const std::vector<std::string>& files, CSharpOptions options);

std::string csharp_string(std::string_view text);

}  // namespace bindsan
