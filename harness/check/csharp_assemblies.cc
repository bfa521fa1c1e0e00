#include "harness/check/csharp_assemblies.h"

#include <pugixml.hpp>

#include <algorithm>

#include "harness/check/syntax.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr const char* kUnmarshalled = "DisableRuntimeMarshalling";
constexpr const char* kCharSet = "DefaultCharSet";

fs::path full_path(const fs::path& file) { return fs::absolute(file).lexically_normal(); }

bool mentions_setting(const fs::path& file) {
  return mentions_any(read_source(file), {kUnmarshalled, kCharSet});
}

std::vector<fs::path> project_files(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".csproj") found.push_back(entry.path());
  }
  return found;
}

// The project's own files, and the nearest Directory.Build.props, which MSBuild reads with them.
std::vector<fs::path> build_files(const fs::path& project) {
  std::vector<fs::path> files = project_files(project);
  for (fs::path folder = project; folder.has_relative_path(); folder = folder.parent_path()) {
    std::error_code ignored;
    if (!fs::exists(folder / "Directory.Build.props", ignored)) continue;
    files.insert(files.begin(), folder / "Directory.Build.props");
    break;
  }
  return files;
}

void read_attributes(const std::vector<fs::path>& files, AssemblySettings& assembly) {
  for (const SyntaxNode& node : match_syntax("csharp.yml", files)) {
    if (node.rule != "attribute") continue;
    const std::string_view name = simple_name(node.name);
    if (name.starts_with(kUnmarshalled)) assembly.is_unmarshalled = true;
    if (name.starts_with(kCharSet) && !node.children.empty())
      assembly.char_set = node.children.front().text;
  }
}

}  // namespace

Assemblies::Assemblies(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    if (mentions_setting(file)) files_.push_back(full_path(file));
  }
}

const AssemblySettings& Assemblies::of(const fs::path& file) {
  const fs::path folder = full_path(file).parent_path();
  const fs::path project = project_of(folder);
  const auto [found, is_new] = assemblies_.try_emplace(project.empty() ? folder : project);
  if (is_new) found->second = project.empty() ? read_folder(folder) : read_project(project);
  return found->second;
}

fs::path Assemblies::project_of(const fs::path& folder) {
  const auto [found, is_new] = projects_.try_emplace(folder);
  if (is_new && folder.has_relative_path())
    found->second = project_files(folder).empty() ? project_of(folder.parent_path()) : folder;
  return found->second;
}

AssemblySettings Assemblies::read_project(const fs::path& project) {
  AssemblySettings assembly;
  // The file with the setting need not be among those that the user named.
  std::vector<fs::path> sources = list_files(project, ".cs");
  std::erase_if(sources, [&](const fs::path& source) {
    return project_of(source.parent_path()) != project || !mentions_setting(source);
  });
  for (const fs::path& file : build_files(project)) {
    pugi::xml_document document;
    document.load_file(file.c_str());
    for (const pugi::xpath_node& property : document.select_nodes("//DisableRuntimeMarshalling"))
      assembly.is_unmarshalled = property.node().text().as_bool();
    for (const pugi::xpath_node& item : document.select_nodes("//AssemblyAttribute/@Include")) {
      if (mentions_any(item.attribute().value(), {kUnmarshalled})) assembly.is_unmarshalled = true;
    }
    // The path of a linked file may hold MSBuild's variables, so only its name is used.
    for (const pugi::xpath_node& item : document.select_nodes("//Compile/@Include")) {
      const std::string_view path = item.attribute().value();
      const std::string_view name = path.substr(path.find_last_of("/\\)") + 1);
      std::ranges::copy_if(files_, std::back_inserter(sources), [&](const fs::path& source) {
        return source.filename() == name && project_of(source.parent_path()).empty();
      });
    }
  }
  read_attributes(sources, assembly);
  return assembly;
}

AssemblySettings Assemblies::read_folder(const fs::path& folder) {
  std::vector<fs::path> sources;
  std::ranges::copy_if(files_, std::back_inserter(sources), [&](const fs::path& source) {
    fs::path root = source.parent_path();
    if (root.filename() == "Properties") root = root.parent_path();
    return std::ranges::mismatch(root, folder).in1 == root.end();
  });
  AssemblySettings assembly;
  read_attributes(sources, assembly);
  return assembly;
}

}  // namespace bindsan
