#include "harness/scan/dotnet.h"

#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// From lines of "PREFIX VERSION [FOLDER]", the newest last.
fs::path newest_in(const std::string& dotnet, const char* option, std::string_view prefix,
                   const char* what) {
  const std::string list = run_dotnet(dotnet, {option}).output;
  fs::path newest;
  for (std::string_view line : split(list, '\n')) {
    if (!line.starts_with(prefix)) continue;
    line.remove_prefix(prefix.size());
    if (const size_t gap = line.find(" ["); gap != std::string_view::npos)
      newest = fs::path(line.substr(gap + 2, line.size() - gap - 3)) / line.substr(0, gap);
  }
  if (newest.empty()) throw InputError("no .NET {} was found through '{}'", what, dotnet);
  return newest;
}

}  // namespace

CommandResult run_dotnet(const std::string& dotnet, std::vector<std::string> arguments) {
  // A machine without ICU runs programs that do not need it, and the compiler does not.
  arguments.insert(arguments.begin(),
                   {"/usr/bin/env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", dotnet});
  return run_command(std::move(arguments));
}

fs::path newest_sdk(const std::string& dotnet) {
  return newest_in(dotnet, "--list-sdks", "", "SDK");
}

fs::path newest_framework(const std::string& dotnet) {
  return newest_in(dotnet, "--list-runtimes", "Microsoft.NETCore.App ", "runtime");
}

std::vector<fs::path> csharp_files_in(const fs::path& folder) {
  std::vector<fs::path> files = list_files(folder, ".cs");
  std::erase_if(files, [&](const fs::path& file) { return file.parent_path() != folder; });
  return files;
}

fs::path compiled(const CSharpPart& part, const std::string& dotnet) {
  std::string text = part.framework;
  for (const fs::path& source : part.sources) text += read_file(source);
  for (const fs::path& reference : part.references) text += reference;
  // It outlives the run, since a watched command may leave servers running that start programs.
  fs::path assembly =
      cache_folder() / fmt::format("dotnet-{:016x}", hash_text(text)) / (part.name + ".dll");
  if (fs::exists(assembly)) return assembly;

  const fs::path sdk = newest_sdk(dotnet);
  const TemporaryFolder work;
  const fs::path output = work.path() / assembly.filename();
  std::vector<std::string> arguments = {"exec",
                                        sdk / "Roslyn/bincore/csc.dll",
                                        "-nologo",
                                        "-noconfig",
                                        "-nostdlib",
                                        "-optimize",
                                        "-unsafe",
                                        "-nullable:enable",
                                        part.is_program ? "-target:exe" : "-target:library",
                                        fmt::format("-out:\"{}\"", output.string())};
  std::vector<fs::path> references = part.framework.empty()
                                         ? std::vector{sdk / "ref/netstandard.dll"}
                                         : list_files(part.framework, ".dll");
  references.insert(references.end(), part.references.begin(), part.references.end());
  for (const fs::path& reference : references)
    arguments.push_back(fmt::format("-reference:\"{}\"", reference.string()));
  arguments.insert(arguments.end(), part.sources.begin(), part.sources.end());
  const CommandResult compiler = run_dotnet(dotnet, std::move(arguments));
  if (compiler.exit_code != 0) {
    throw InputError("{}: cannot compile {}: {}", sdk.string(), part.name,
                     first_line(compiler.output + compiler.errors));
  }
  if (part.is_program) {
    write_file(
        fs::path(assembly).replace_extension(".runtimeconfig.json"),
        fmt::format(
            R"({{"runtimeOptions": {{"framework": {{"name": "Microsoft.NETCore.App", "version": "{}"}}}}}})",
            part.framework.filename().string()));
  }
  write_file(assembly, read_file(output));
  return assembly;
}

}  // namespace bindsan
