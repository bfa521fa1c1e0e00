#include "harness/exec/runtime.h"

#include <dlfcn.h>

#include "harness/api/target.h"
#include "harness/exec/allocation_log.h"
#include "harness/exec/interception.h"
#include "harness/exec/library.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"

namespace bindsan {
namespace {

// Kernels may rely on libtorch's alignment, and read up to it.
constexpr size_t kStorageAlignment = 64;
constexpr size_t kMostOperators = 256;

void* allocate_storage(size_t size) {
  return allocate_for_binding(size, Memory::Tensor, [](size_t bytes) -> void* {
    return Runtime::storage().acquire(bytes, kStorageAlignment);
  });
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

void* open_plugin(const Api& api, std::string_view name, const std::string& library) {
  return open_library(plugin_file(api.loading, name, library), /*allows_unresolved=*/false);
}

Runtime::Runtime(const Api& api, const std::string& library) {
  operators().reserve(kMostOperators);
  void* plugin = api.runtime.empty() ? nullptr : open_plugin(api, api.runtime, library);
  if (api.device == Device::StandIn) start_stand_in(api, plugin, library);
  if (plugin == nullptr) return;
  auto* start =
      reinterpret_cast<decltype(&bindsan_start_runtime)>(dlsym(plugin, "bindsan_start_runtime"));
  if (const char* problem = start(&kHooks, &plugin_)) throw InputError("{}: {}", library, problem);
  // Its programs call the C functions.
  if (api.front_end == FrontEnd::Assembly) plugin_.write_program = nullptr;
}

void Runtime::start_stand_in(const Api& api, void* plugin, const std::string& library) {
  void* start = plugin != nullptr ? dlsym(plugin, "bindsan_start_stand_in") : nullptr;
  if (start == nullptr) throw InputError("{}: only libtorch has a stand-in device", library);
  if (!api.can_name_cuda()) {
    throw InputError("{}: no code of its profile is named cuda, so nothing can use the stand-in",
                     library);
  }
  const ptrdiff_t offset = hidden_.emplace().base() - storage().base();
  if (const char* problem =
          reinterpret_cast<decltype(&bindsan_start_stand_in)>(start)(&kHooks, offset)) {
    throw InputError("{}: {}", library, problem);
  }
}

bool Runtime::hides(uintptr_t address) const { return hidden_ && hidden_->spans(address); }

void Runtime::reset() const {
  if (plugin_.reset != nullptr) plugin_.reset();
}

void Runtime::describe_next_tensor() const {
  if (plugin_.describe_next_tensor != nullptr) plugin_.describe_next_tensor();
}

std::string Runtime::take_description() const {
  return plugin_.take_description != nullptr ? plugin_.take_description() : "";
}

std::string Runtime::write_program(uint64_t seed, const std::string& file,
                                   std::string_view bytes) const {
  if (!writes_programs()) return "";
  return plugin_.write_program(seed, file.empty() ? nullptr : file.c_str(), bytes.data(),
                               bytes.size());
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
