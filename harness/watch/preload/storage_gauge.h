#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "harness/runtime/storage_reader.h"
#include "harness/watch/protocol.h"

namespace bindsan::watch {

// Measures tensors through the runtime's plug-in. Thread-safe.
class StorageGauge {
 public:
  explicit StorageGauge(const Plan& plan);

  // `memory` is told if its tensors cannot be measured.
  void attach(const Module& binding, MemoryJournal& memory);

  // For read(), or zero. The first handle that a routine gives stands for all of that type.
  uint8_t route_of(uint32_t routine, int type, uint64_t handle);
  BindsanStorage read(uint64_t handle, uint8_t route) const;
  BindsanDeviceUse device_use(int device) const;

 private:
  // At the first tensor, since the runtime may not be ready before.
  void start();

  const Plan& plan_;
  std::once_flag attached_;
  std::string library_;
  MemoryJournal* memory_ = nullptr;
  std::once_flag started_;
  BindsanStorageReader reader_{};
  std::vector<std::atomic<uint8_t>> routes_;  // By routine and type, plus one.
};

}  // namespace bindsan::watch
