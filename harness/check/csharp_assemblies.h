// Finds the settings that hold for a whole .NET assembly, and for no other.
//
// A file belongs to the nearest project file above it. Without one, a setting holds for the folder
// of the file that makes it, and all below.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace bindsan {

struct AssemblySettings {
  bool is_unmarshalled = false;   // It has DisableRuntimeMarshalling.
  std::string char_set = "Ansi";  // Its DefaultCharSet.
};

class Assemblies {
 public:
  explicit Assemblies(const std::vector<fs::path>& files);

  // The assembly that one of those files is compiled into.
  const AssemblySettings& of(const fs::path& file);

 private:
  // The folder of the nearest project file, or nothing.
  fs::path project_of(const fs::path& folder);
  AssemblySettings read_project(const fs::path& project);
  AssemblySettings read_folder(const fs::path& folder);

  std::vector<fs::path> files_;            // Those that make a setting.
  std::map<fs::path, fs::path> projects_;  // By a folder in them.
  std::map<fs::path, AssemblySettings>
      assemblies_;  // By the folder of the project, or else of the file.
};

}  // namespace bindsan
