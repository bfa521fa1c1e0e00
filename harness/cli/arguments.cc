#include "harness/cli/arguments.h"

#include <fmt/ranges.h>

#include <charconv>

#include "harness/cli/config_file.h"
#include "harness/scan/header_scan.h"
#include "harness/support/error.h"
#include "harness/support/project.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Words = std::vector<std::string>;

// Any one of these may be a whole target.
constexpr std::array kTargetFlags = {"--header", "--lib", "--profile", "--assembly"};
// These are for one run. In a file, they would silently change what every command does.
constexpr std::array kCommandLineOnly = {"--config",    "--no-config",     "--help",
                                         "--exit-zero", "--write-profile", "--write-target"};

std::vector<CLI::App*> commands_of(CLI::App& app) { return app.get_subcommands({}); }

bool is_given(const CLI::App& command, const std::string& flag) {
  const CLI::Option* option = command.get_option_no_throw(flag);
  return option != nullptr && !option->empty();
}

Words long_names(const CLI::App& command, const std::string& prefix) {
  Words names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back(prefix + name);
  }
  return names;
}

CLI::App& command_named(CLI::App& app, const std::string& word) {
  Words names;
  for (CLI::App* command : commands_of(app)) {
    if (command->get_name() == word) return *command;
    names.push_back(command->get_name());
  }
  throw InputError("{}; the commands are {}",
                   word.empty() || word.starts_with('-')
                       ? "a command must come first"
                       : fmt::format("'{}' is no command{}", word, suggestion(word, names)),
                   fmt::join(names, ", "));
}

[[noreturn]] void refuse_flag(CLI::App& app, const CLI::App& command, const std::string& flag) {
  Words owners;
  for (const CLI::App* other : commands_of(app)) {
    if (other->get_option_no_throw(flag) != nullptr) owners.push_back(other->get_name());
  }
  const std::string hint = owners.empty() ? suggestion(flag, long_names(command, "--"))
                                          : fmt::format("; it is for {}", fmt::join(owners, ", "));
  const bool may_be_the_programs = command.get_option_no_throw("COMMAND") != nullptr;
  throw InputError("{} has no option {}{}{}", command.get_name(), flag, hint,
                   may_be_the_programs ? ". Put -- before the program to run" : "");
}

// The parser would take a flag for a missing value, and blame a wrong flag on what follows it.
void check_flags(CLI::App& app, const CLI::App& command, const Words& words) {
  const auto end = std::ranges::find(words, "--");
  for (auto word = words.begin() + 1; word < end; ++word) {
    if (word->size() < 2 || !word->starts_with('-')) continue;
    const std::string flag = word->substr(0, word->starts_with("--") ? word->find('=') : 2);
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (option == nullptr) refuse_flag(app, command, word->substr(0, word->find('=')));
    if (option->get_expected_min() == 0 || flag != *word) continue;
    ++word;
    if (word == end || word->starts_with("--"))
      throw InputError("{} needs a value: {}", flag, option->get_option_text());
  }
}

// So that `--header *.h` works. Only its name tells a further header from a program to replay.
Words with_a_flag_for_each_header(const Words& words) {
  Words result;
  bool is_in_list = false;
  const auto end = std::ranges::find(words, "--");
  for (auto word = words.begin(); word < end; ++word) {
    const bool is_further = is_in_list && !word->starts_with('-') && has_header_extension(*word);
    if (is_further) result.emplace_back("--header");
    is_in_list = word->starts_with("--header=") || (!result.empty() && result.back() == "--header");
    result.push_back(*word);
  }
  result.insert(result.end(), end, words.end());
  return result;
}

void parse_command_line(CLI::App& app, const Words& words) {
  const std::string first = words.empty() ? "" : words.front();
  if (app.get_option_no_throw(first) == nullptr) check_flags(app, command_named(app, first), words);
  Words reversed = with_a_flag_for_each_header(words);
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
  } catch (const CLI::Success&) {
    throw;
  } catch (const CLI::ParseError& error) {
    throw InputError("{} (see 'bindsan {} --help')", error.what(), first);
  }
}

void check_key(CLI::App& app, const ConfigEntry& entry) {
  if (std::ranges::count(kCommandLineOnly, "--" + entry.key) > 0)
    throw InputError("{}: --{} can be given only on the command line", entry.origin, entry.key);
  Words keys;
  for (const CLI::App* command : commands_of(app))
    std::ranges::copy(long_names(*command, ""), std::back_inserter(keys));
  if (std::ranges::count(keys, entry.key) == 0) {
    throw InputError("{}: '{}' is no option of any command{}", entry.origin, entry.key,
                     suggestion(entry.key, keys));
  }
}

std::string located(const CLI::Option& option, const std::string& value, const fs::path& folder) {
  const std::string& kind = option.get_option_text();
  const bool is_name = kind.starts_with("NAME|") && value.find_first_of("/.") == std::string::npos;
  const bool is_path = !is_name && mentions_any(kind, {"FILE", "DIR", "PATH"});
  return is_path && !value.empty() ? (folder / value).string() : value;
}

void apply(const ConfigEntry& entry, CLI::App& command, const fs::path& folder) {
  CLI::Option* option = command.get_option_no_throw("--" + entry.key);
  if (option == nullptr || !option->empty() || entry.values.empty()) return;
  for (const CLI::Option* other : option->get_excludes()) {
    if (!other->empty())
      throw InputError("{}: '{}' cannot go with {}", entry.origin, entry.key, other->get_name());
  }
  try {
    for (const std::string& value : entry.values)
      option->add_result(located(*option, value, folder));
    option->run_callback();
  } catch (const std::runtime_error& error) {
    throw InputError("{}: {}", entry.origin, error.what());
  }
}

fs::path choose_config(const CLI::App& command) {
  if (is_given(command, "--config")) return command["--config"]->as<std::string>();
  const fs::path here = fs::current_path();
  fs::path file = find_config(here).lexically_relative(here);
  if (file.empty() || is_given(command, "--no-config")) return {};
  for (const char* flag : kTargetFlags) {
    if (!is_given(command, flag)) continue;
    fmt::print(stderr, "bindsan: {0} is not read, since {1} names a target; --config {0} adds it\n",
               printable(file.string()), flag);
    return {};
  }
  return file;
}

}  // namespace

CLI::Validator as_seconds() {
  const auto convert = [](std::string& text) -> std::string {
    static const std::map<std::string_view, double> units = {
        {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}};
    constexpr double kLongest = 1e9;
    double number = 0;
    const auto unit =
        units.find(std::from_chars(text.data(), text.data() + text.size(), number).ptr);
    const bool is_time = unit != units.end() && number > 0 && number * unit->second <= kLongest;
    if (!is_time) return fmt::format("'{}' is not a time such as 90, 30s, 5m or 2h", text);
    text = fmt::to_string(number * unit->second);
    return "";
  };
  return {convert, ""};
}

CLI::Validator whole_number(uint64_t least, uint64_t most) {
  const auto check = [=](const std::string& text) -> std::string {
    uint64_t number = 0;
    if (CLI::detail::lexical_cast(text, number) && least <= number && number <= most) return "";
    return fmt::format("'{}' is not a whole number from {}{}", text, least,
                       most == UINT64_MAX ? " up" : " to " + grouped(most));
  };
  return {check, ""};
}

fs::path parse_arguments(CLI::App& app, const std::vector<std::string>& words) {
  for (CLI::App* command : commands_of(app)) {
    command
        ->add_option("--config", "Read options from this file (default: the nearest bindsan.toml)")
        ->option_text("FILE");
    command->add_flag("--no-config", "Read no bindsan.toml")->excludes("--config");
  }
  parse_command_line(app, words);
  CLI::App& command = *app.get_subcommands().front();
  fs::path file = choose_config(command);
  if (file.empty()) return {};
  for (const ConfigEntry& entry : read_config(file)) {
    check_key(app, entry);
    apply(entry, command, file.parent_path());
  }
  fmt::print(stderr, "bindsan: using {}\n", printable(file.string()));
  return file;
}

}  // namespace bindsan
