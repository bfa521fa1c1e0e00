// The executor's side of the runtime plug-in. There is one runtime in a process.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/api/model.h"
#include "harness/exec/guarded_pool.h"
#include "harness/runtime/plugin.h"
#include "harness/support/files.h"

namespace bindsan {

// Loads its plugin_file(). Throws InputError.
void* open_plugin(const Api& api, std::string_view name, const std::string& library);

class Runtime {
 public:
  // Loads the model's plug-in, if it has one. The binding is loaded already, so that the plug-in
  // gets the binding's copy of the runtime. Throws InputError.
  Runtime(const Api& api, const std::string& library);

  // Before each program.
  void reset() const;
  // Throws InputError if there is no such sample.
  std::string sample(const std::string& name, const fs::path& scratch) const;

  // As in BindsanRuntime.
  void describe_next_tensor() const;
  std::string take_description() const;
  bool writes_programs() const { return plugin_.write_program != nullptr; }
  std::string write_program(uint64_t seed, const std::string& file = "",
                            std::string_view bytes = "") const;

  // Whether the address is one of the stand-in device.
  bool hides(uintptr_t address) const;

  // Where tensors keep their data.
  static GuardedPool& storage();
  // A hash for each operator dispatched since this was last cleared, up to a limit.
  static std::vector<uint64_t>& operators();

 private:
  void start_stand_in(const Api& api, void* plugin, const std::string& library);

  BindsanRuntime plugin_{};
  std::optional<GuardedPool> hidden_;  // A twin of storage() that is never made accessible.
};

}  // namespace bindsan
