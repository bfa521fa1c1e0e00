#include "harness/watch/preload/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <span>

namespace bindsan::watch {
namespace {

namespace fs = std::filesystem;

// Until `visit` returns true.
template <typename Visit>
void for_each_module(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* context) {
        return static_cast<int>((*static_cast<Visit*>(context))(*info));
      },
      &visit);
}

Module extent_of(const dl_phdr_info& info) {
  Module module{.begin = UINTPTR_MAX, .base = info.dlpi_addr};
  for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    module.begin = std::min(module.begin, module.base + segment.p_vaddr);
    module.end = std::max(module.end, module.base + segment.p_vaddr + segment.p_memsz);
  }
  module.begin = std::min(module.begin, module.end);
  return module;
}

Module describe(const dl_phdr_info& info) {
  Module module = extent_of(info);
  std::error_code ignored;
  module.path = info.dlpi_name[0] == '\0' ? fs::read_symlink("/proc/self/exe", ignored)
                                          : fs::absolute(info.dlpi_name, ignored);
  return module;
}

std::string unversioned_name(const fs::path& library) {
  const std::string name = library.filename();
  return name.substr(0, name.rfind(".so"));
}

void* look_in(const Module& module, const char* name) {
  void* library = dlopen(module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* address = library != nullptr ? real_dlsym()(library, name) : nullptr;
  if (library != nullptr) dlclose(library);
  return address;
}

}  // namespace

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  for_each_module([&](const dl_phdr_info& info) {
    modules.push_back(describe(info));
    return false;
  });
  return modules;
}

uint64_t modules_loaded_so_far() {
  uint64_t count = 0;
  for_each_module([&](const dl_phdr_info& info) {
    count = info.dlpi_adds;
    return true;
  });
  return count;
}

std::optional<Module> module_at(const void* address) {
  std::optional<Module> found;
  for_each_module([&](const dl_phdr_info& info) {
    if (extent_of(info).holds(reinterpret_cast<uintptr_t>(address))) found = describe(info);
    return found.has_value();
  });
  return found;
}

bool has_same_name(const Module& module, std::string_view library) {
  return unversioned_name(module.path) == unversioned_name(library);
}

bool is_binding(const Module& module) {
  if (const char* library = std::getenv(kLibraryVariable); library != nullptr && *library != '\0') {
    std::error_code ignored;
    return has_same_name(module, library) || fs::equivalent(module.path, library, ignored);
  }
  const char* candidates = std::getenv(kCandidatesVariable);
  return candidates != nullptr &&
         std::ranges::any_of(fs::path(candidates), [&](const fs::path& name) {
           return has_same_name(module, name.native());
         });
}

bool is_stubs(const Module& module) {
  return fs::path(module.path).filename().string().starts_with(kStubsPrefix);
}

Dlsym real_dlsym() {
  // No guarded static: a look-up may come from within another, and from any thread.
  static std::atomic<Dlsym> real = nullptr;
  if (real == nullptr) real = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  return real;
}

void* find_definition(const char* name) {
  // The stubs are preloaded before this library, so RTLD_NEXT does not find them.
  void* address = real_dlsym()(RTLD_NEXT, name);
  if (address != nullptr) return address;
  // It came with a plug-in, whose symbols are not global.
  std::vector<Module> modules = loaded_modules();
  std::erase_if(modules, is_stubs);
  std::ranges::stable_partition(modules, is_binding);
  for (const Module& module : modules) {
    if (address == nullptr) address = look_in(module, name);
  }
  dlerror();
  return address;
}

void pin(const Module& module) {
  dlopen(module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  dlerror();
}

size_t copy_readable(const void* address, void* copy, size_t size) {
  const iovec to{.iov_base = copy, .iov_len = size};
  const iovec from{.iov_base = const_cast<void*>(address), .iov_len = size};
  return std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0);
}

bool is_readable(const void* address) {
  char byte = 0;
  return copy_readable(address, &byte, 1) == 1 || errno != EFAULT;
}

}  // namespace bindsan::watch
