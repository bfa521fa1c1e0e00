// The agent that `watch` loads into a .NET process, whose source is in ../dotnet.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string_view>

namespace bindsan::watch {

enum class Collection : uint8_t { Young, Full, Compacting };

// In the order in which StartupHook.cs hands them over. Each runs managed code.
struct DotnetAgent {
  // Writes the test's name and this thread's frames, each ended by Journal::kRecordEnd.
  int (*describe_stack)(char* buffer, int size);
  void (*collect)(Collection collection);
  int (*collections_so_far)();
  void (*wait_for_finalizers)();
  // Zero if that function is no delegate.
  int (*track_delegate)(void* function);
  int (*is_delegate_collected)(void* function);
  void* (*follow_array)(const void* address);
  const void* (*address_of_array)(void* followed);
  void (*drop_array)(void* followed);
};

// Null if this is no .NET process.
const DotnetAgent* dotnet_agent();

// Whether managed code may run within a managed call of that function.
bool may_enter_dotnet(std::string_view function);

// By its name, so no agent is needed.
bool is_finalizer_thread(pid_t thread);

}  // namespace bindsan::watch
