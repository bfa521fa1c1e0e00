#include "harness/watch/dotnet_agent.h"

#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace bindsan::watch {
namespace {

constexpr const char* kAssemblyFile = "Bindsan.Agent.dll";

CommandResult run_dotnet(const std::string& dotnet, std::vector<std::string> arguments) {
  // A machine without ICU runs programs that do not need it, and the compiler does not.
  arguments.insert(arguments.begin(),
                   {"/usr/bin/env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", dotnet});
  return run_command(std::move(arguments));
}

fs::path newest_sdk(const std::string& dotnet) {
  const std::string list = run_dotnet(dotnet, {"--list-sdks"}).output;
  // "VERSION [FOLDER]", the newest last.
  const std::string_view line = trim(list).substr(trim(list).rfind('\n') + 1);
  const size_t gap = line.find(" [");
  if (gap == std::string_view::npos) throw InputError("no .NET SDK was found through '{}'", dotnet);
  return fs::path(line.substr(gap + 2, line.size() - gap - 3)) / line.substr(0, gap);
}

}  // namespace

fs::path dotnet_agent_assembly(const std::string& program) {
  const fs::path folder = data_folder() / "watch/dotnet";
  std::vector<fs::path> sources = list_files(folder, ".cs");
  // An editor leaves its own below.
  std::erase_if(sources, [&](const fs::path& source) { return source.parent_path() != folder; });
  std::string text;
  for (const fs::path& source : sources) text += read_file(source);
  // It outlives the session, since the command may leave servers running that start programs.
  fs::path assembly =
      cache_folder() / fmt::format("agent-{:016x}", hash_text(text)) / kAssemblyFile;
  if (fs::exists(assembly)) return assembly;

  const std::string dotnet = fs::path(program).filename() == "dotnet" ? program : "dotnet";
  const fs::path sdk = newest_sdk(dotnet);
  const TemporaryFolder work;
  // For .NET Standard, since the host may run on an older runtime than the SDK's.
  std::vector<std::string> arguments = {
      "exec",
      sdk / "Roslyn/bincore/csc.dll",
      "-nologo",
      "-noconfig",
      "-nostdlib",
      "-optimize",
      "-unsafe",
      "-nullable:enable",
      "-target:library",
      fmt::format("-reference:\"{}\"", (sdk / "ref/netstandard.dll").string()),
      fmt::format("-out:\"{}\"", (work.path() / kAssemblyFile).string())};
  arguments.insert(arguments.end(), sources.begin(), sources.end());
  const CommandResult compiler = run_dotnet(dotnet, std::move(arguments));
  if (compiler.exit_code != 0) {
    throw InputError("{}: cannot compile bindsan's agent: {}", sdk.string(),
                     first_line(compiler.output + compiler.errors));
  }
  write_file(assembly, read_file(work.path() / kAssemblyFile));
  return assembly;
}

}  // namespace bindsan::watch
