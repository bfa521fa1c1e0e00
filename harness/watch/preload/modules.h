// The libraries of this process, and which of them is the binding.
#pragma once

#include <optional>
#include <vector>

#include "harness/watch/protocol.h"

namespace bindsan::watch {

std::vector<Module> loaded_modules();
// Changes whenever a library is loaded.
uint64_t modules_loaded_so_far();
std::optional<Module> module_at(const void* address);

// The file that was named with --lib, or a copy with its name, with or without a version. If none
// was named, any that bindsan could plan for.
bool is_binding(const Module& module);
bool has_same_name(const Module& module, std::string_view library);
bool is_stubs(const Module& module);

using Dlsym = void* (*)(void* handle, const char* name);
// The C library's, which ours replaces.
Dlsym real_dlsym();

// What a stub stands in for. Null if nothing defines that name.
void* find_definition(const char* name);

// Keeps a library loaded, since wrappers hold its addresses.
void pin(const Module& module);

// False only if it surely is not.
bool is_readable(const void* address);
// Returns how many of the first bytes could be read.
size_t copy_readable(const void* address, void* copy, size_t size);

}  // namespace bindsan::watch
