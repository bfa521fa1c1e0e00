#pragma once

#include <string>
#include <vector>

namespace bindsan {

// A .NET assembly through which the library is called, and all that it takes to run it.
struct Assembly {
  std::string path;
  std::string runner;                  // bindsan's own assembly, which makes the calls.
  std::string framework;               // The folder of the .NET runtime.
  std::vector<std::string> libraries;  // The names by which its imports mean the library.
  // Those that are imported with SuppressGCTransition, inside which no managed code may run.
  std::vector<std::string> fast_imports;
  bool compiles_ahead = false;  // So that no fork has to. A worker decides, and it is not saved.
};

// What it takes to load a library, beyond its own path.
struct Loading {
  std::vector<std::string> preloads;  // In this order, before the library.
  std::string plugin_folder;          // If bindsan's own plug-ins do not fit its runtime.
  bool is_runtime_itself = false;     // So a host has it without asking.
  Assembly assembly;
};

}  // namespace bindsan
