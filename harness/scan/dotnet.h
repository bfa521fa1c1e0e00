// Finds .NET, and compiles the parts of bindsan that run inside it.
#pragma once

#include <string>
#include <vector>

#include "harness/support/files.h"
#include "harness/support/process.h"

namespace bindsan {

CommandResult run_dotnet(const std::string& dotnet, std::vector<std::string> arguments);

// The folder of each. They throw InputError if that `dotnet` has none.
fs::path newest_sdk(const std::string& dotnet);
fs::path newest_framework(const std::string& dotnet);

// Those in the folder itself. An editor leaves its own below.
std::vector<fs::path> csharp_files_in(const fs::path& folder);

struct CSharpPart {
  std::vector<fs::path> sources;
  std::string name;    // Of the assembly, without ".dll".
  fs::path framework;  // The folder of the runtime that it is for, or none for .NET Standard.
  bool is_program = false;
  std::vector<fs::path> references;  // Beyond those of .NET.
};

// The assembly, which is compiled when it is first needed and then kept in the cache. Throws
// InputError.
fs::path compiled(const CSharpPart& part, const std::string& dotnet);

}  // namespace bindsan
