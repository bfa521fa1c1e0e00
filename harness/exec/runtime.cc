#include "harness/exec/runtime.h"

#include <dlfcn.h>

#include "harness/exec/allocation_log.h"
#include "harness/exec/interception.h"
#include "harness/exec/library.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/layout.h"

namespace bindsan {
namespace {

// Kernels may rely on libtorch's alignment, and read up to it.
constexpr size_t kStorageAlignment = 64;
constexpr size_t kMostOperators = 256;

void* allocate_storage(size_t size) {
  Interception* call = Interception::current();
  if (call != nullptr && call->fails_next_allocation()) return nullptr;
  void* storage = nullptr;
  {
    const Interception as_host({});
    storage = Runtime::storage().acquire(size, kStorageAlignment);
  }
  if (storage != nullptr) {
    AllocationLog::note_allocation(storage, size);
  } else if (call != nullptr) {
    call->note_refused_allocation();
  }
  return storage;
}

void release_storage(void* storage) {
  if (storage == nullptr) return;
  const Interception as_host({});
  AllocationLog::note_release(storage);
  Runtime::storage().release(storage);
}

void note_operator(const char* name) {
  std::vector<uint64_t>& operators = Runtime::operators();
  // Other threads, which have no interception, would race for the list.
  if (Interception::current() != nullptr && operators.size() < operators.capacity()) {
    operators.push_back(hash_text(name));
  }
}

constexpr BindsanHooks kHooks = {
    .allocate = allocate_storage, .release = release_storage, .on_operator = note_operator};

}  // namespace

Runtime::Runtime(const Api& api, const std::string& library) {
  operators().reserve(kMostOperators);
  if (api.runtime.empty()) return;
  void* plugin = open_library(runtime_plugin(api.runtime, library), /*allows_unresolved=*/false);
  auto* start =
      reinterpret_cast<decltype(&bindsan_start_runtime)>(dlsym(plugin, "bindsan_start_runtime"));
  if (const char* problem = start(&kHooks, &plugin_)) throw InputError("{}: {}", library, problem);
}

void Runtime::reset() const {
  if (plugin_.reset != nullptr) plugin_.reset();
}

std::string Runtime::sample(const std::string& name, const fs::path& scratch) const {
  const fs::path path = scratch / "sample";
  if (plugin_.write_sample == nullptr || !plugin_.write_sample(name.c_str(), path.c_str())) {
    throw InputError("the profile lists the file '{}', but its runtime has no such sample", name);
  }
  return read_file(path);
}

GuardedPool& Runtime::storage() {
  static auto* const pool = new GuardedPool;  // The runtime's own statics outlive ours.
  return *pool;
}

std::vector<uint64_t>& Runtime::operators() {
  static std::vector<uint64_t> hashes;
  return hashes;
}

}  // namespace bindsan
