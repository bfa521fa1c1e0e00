#include "harness/watch/dotnet_agent.h"

#include "harness/scan/dotnet.h"
#include "harness/support/layout.h"

namespace bindsan::watch {

fs::path dotnet_agent_assembly(const std::string& program) {
  // For .NET Standard, since the host may run on an older runtime than the SDK's.
  return compiled(
      {.sources = csharp_files_in(data_folder() / "watch/dotnet"), .name = "Bindsan.Agent"},
      fs::path(program).filename() == "dotnet" ? program : "dotnet");
}

}  // namespace bindsan::watch
