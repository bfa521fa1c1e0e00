#include "harness/watch/preload/storage_gauge.h"

#include <dlfcn.h>

#include "harness/api/raw_values.h"
#include "harness/watch/preload/modules.h"
#include "harness/watch/preload/this_thread.h"

namespace bindsan::watch {
namespace {

// While it lives, this thread's calls of the binding are not the host's.
class OwnCalls {
 public:
  OwnCalls() = default;
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() { this_thread.makes_own_calls = outer_; }

 private:
  bool outer_ = std::exchange(this_thread.makes_own_calls, true);
};

}  // namespace

StorageGauge::StorageGauge(const Plan& plan)
    : plan_(plan), routes_(plan.routines.size() * plan.handles.size()) {}

void StorageGauge::attach(const Module& binding, MemoryJournal& memory) {
  std::call_once(attached_, [&] {
    library_ = binding.path;
    memory_ = &memory;
  });
}

void StorageGauge::start() {
  const OwnCalls own_calls;
  void* library = dlopen(library_.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* plugin = dlopen(plan_.storage_reader.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const auto begin = reinterpret_cast<decltype(&bindsan_start_storage_reader)>(
      plugin != nullptr ? real_dlsym()(plugin, "bindsan_start_storage_reader") : nullptr);
  const char* problem = begin != nullptr ? begin(library, &reader_) : dlerror();
  if (problem != nullptr)
    std::string_view(problem).copy(memory_->problem.data(), memory_->problem.size() - 1);
  dlerror();
}

uint8_t StorageGauge::route_of(uint32_t routine, int type, uint64_t handle) {
  if (!plan_.handles[type].is_tensor || plan_.storage_reader.empty()) return 0;
  std::atomic<uint8_t>& known = routes_[(routine * plan_.handles.size()) + type];
  if (known != 0) return known - 1;
  std::call_once(started_, [this] { start(); });
  // Where the system does not tell, nothing is followed.
  const auto is_surely_readable = [](const void* address) {
    char byte = 0;
    return copy_readable(address, &byte, 1) == 1;
  };
  const int route = reader_.find_route != nullptr
                        ? reader_.find_route(load_pointer(&handle), is_surely_readable)
                        : 0;
  known = 1 + route;
  return route;
}

BindsanStorage StorageGauge::read(uint64_t handle, uint8_t route) const {
  if (route == 0) return {};
  const OwnCalls own_calls;
  return reader_.read(load_pointer(&handle), route);
}

BindsanDeviceUse StorageGauge::device_use(int device) const {
  return reader_.device_use != nullptr ? reader_.device_use(device) : BindsanDeviceUse();
}

}  // namespace bindsan::watch
