#include "harness/scan/source/source_files.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "harness/support/error.h"

namespace bindsan {
namespace {

constexpr size_t kLargestSource = size_t{64} << 20;
constexpr auto kExtensions = std::to_array<std::string_view>({".c", ".cc", ".cpp", ".cxx", ".c++"});

bool is_source(const fs::path& path) {
  return std::ranges::count(kExtensions, path.extension().string()) > 0;
}

SourceFile source_file(const fs::path& path) {
  std::error_code missing;
  return {.path = fs::weakly_canonical(path, missing),
          .language = path.extension() == ".c" ? SourceLanguage::C : SourceLanguage::Cxx};
}

// As a shell would split it, with nothing expanded.
std::vector<std::string> words_of_command(std::string_view command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (c == '\\' && quote != '\'' && i + 1 < command.size()) {
      words.back() += command[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  return words;
}

// Only those that change what the code means. The others may be another compiler's, write files or
// load plug-ins.
std::vector<std::string> language_flags(const std::vector<std::string>& words,
                                        const fs::path& folder) {
  constexpr auto kWithValue = std::to_array<std::string_view>(
      {"-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include"});
  std::vector<std::string> flags;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word.starts_with("-std=")) flags.push_back(word);
    const auto* const flag = std::ranges::find_if(
        kWithValue, [&](std::string_view prefix) { return word.starts_with(prefix); });
    if (flag == kWithValue.end() || word == "-include-pch") continue;
    std::string value = word.substr(flag->size());
    while (value.empty() && i + 1 < words.size()) {
      if (words[++i] != "-Xclang") value = words[i];
    }
    const bool is_path =
        *flag == "-include" ? fs::exists(folder / value) : *flag != "-D" && *flag != "-U";
    flags.emplace_back(*flag);
    flags.push_back(is_path ? (folder / value).string() : value);
  }
  return flags;
}

std::vector<SourceFile> files_of_database(const fs::path& path) {
  std::vector<SourceFile> files;
  try {
    const nlohmann::json entries = nlohmann::json::parse(read_text_file(path));
    for (const nlohmann::json& entry : entries.get_ref<const nlohmann::json::array_t&>()) {
      const fs::path folder =
          fs::absolute(path).parent_path() / entry.at("directory").get<std::string>();
      const fs::path file = folder / entry.at("file").get<std::string>();
      if (!is_source(file)) continue;
      files.push_back(source_file(file));
      files.back().flags = language_flags(
          entry.contains("arguments") ? entry.at("arguments").get<std::vector<std::string>>()
                                      : words_of_command(entry.at("command").get<std::string>()),
          folder);
    }
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{}: not a compilation database: {}", path.string(), error.what());
  }
  return files;
}

std::vector<SourceFile> files_at(const fs::path& path) {
  if (fs::is_directory(path)) {
    std::vector<SourceFile> files;
    for (const std::string_view extension : kExtensions) {
      std::ranges::transform(list_files(path, extension), std::back_inserter(files), source_file);
    }
    return files;
  }
  require_file(path, "source file", kLargestSource);
  if (path.extension() == ".json") return files_of_database(path);
  if (!is_source(path)) {
    throw InputError("{}: not a C or C++ source file, a folder or a compile_commands.json",
                     path.string());
  }
  SourceFile file = source_file(path);
  file.is_named = true;
  return {file};
}

}  // namespace

std::vector<SourceFile> find_source_files(const std::vector<fs::path>& paths) {
  std::vector<SourceFile> files;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    const std::vector<SourceFile> found = files_at(path);
    if (found.empty()) throw InputError("{}: holds no C or C++ source files", path.string());
    for (const SourceFile& file : found) {
      if (seen.insert(file.path).second) files.push_back(file);
    }
  }
  return files;
}

}  // namespace bindsan
