// Reads profiles from TOML. The tables of keys below are the whole schema.
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "harness/api/profile.h"
#include "harness/api/toml.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr int64_t kProfileVersion = 1;
constexpr size_t kLargestProfile = size_t{16} << 20;
constexpr size_t kDeepestExtension = 8;

enum Accepts : uint8_t {
  kText = 1,
  kInteger = 2,
  kReal = 4,
  kFlag = 8,
  kList = 16,  // Of the above; one alone will do.
  kSection = 32,
};

struct Key {
  std::string_view name;
  int accepts;
  std::string_view words;  // If given, the only texts allowed, between commas.
};

constexpr auto kGeneralKeys = std::to_array<Key>({{"version", kInteger},
                                                  {"extends", kText},
                                                  {"runtime", kText, "libtorch,onnxruntime,none"},
                                                  {"headers", kText | kList},
                                                  {"library", kText},
                                                  {"imports", kText | kList},
                                                  {"setup", kText | kList},
                                                  {"files", kText | kList},
                                                  {"trusted_files", kFlag},
                                                  {"kernels", kText | kList},
                                                  {"cycles", kText | kList},
                                                  {"runtime_headers", kText | kList},
                                                  {"errors", kSection},
                                                  {"table", kSection},
                                                  {"handles", kSection},
                                                  {"codes", kSection},
                                                  {"rules", kSection}});

constexpr auto kErrorKeys = std::to_array<Key>({{"poll", kText},
                                                {"make", kText},
                                                {"code", kText},
                                                {"clear", kText},
                                                {"message", kText},
                                                {"release", kText},
                                                {"success", kInteger}});

constexpr auto kTableKeys = std::to_array<Key>(
    {{"type", kText}, {"entry", kText}, {"selector", kText}, {"version", kInteger}});

constexpr auto kHandleKeys = std::to_array<Key>({{"release", kText},
                                                 {"copy", kText},
                                                 {"read", kText},
                                                 {"finish", kText},
                                                 {"backward", kText | kList},
                                                 {"prefix", kText},
                                                 {"tensor", kFlag},
                                                 {"thread_bound", kFlag},
                                                 {"arena", kFlag},
                                                 {"helper", kFlag},
                                                 {"shared", kFlag},
                                                 {"variants", kText | kList},
                                                 {"variant_functions", kText}});

constexpr auto kRuleKeys = std::to_array<Key>(
    {{"function", kText | kList},
     {"param", kText | kList},
     {"type", kText | kList},
     {"next", kText | kList},
     {"annotation", kText | kList},
     {"skip", kText},
     {"requires", kText},
     {"makes", kText, "nothing,tensor,view,undefined,conversion"},
     {"failure", kInteger},
     {"spatial", kInteger},
     {"uninitialised", kFlag},
     {"waives", kText | kList, "write,alias,strides"},
     {"as", kText},
     {"codes", kText},
     {"role", kText,
      "none,shape,strides,axis,extent,window,padding,index,destination,mask,vector,probability,"
      "data,element_count,byte_count,gradient"},
     {"values", kText | kInteger | kReal | kList},
     {"hints", kText | kInteger | kReal | kList},
     {"min", kInteger},
     {"max", kInteger},
     {"fixed", kInteger | kText},
     {"nullable", kFlag},
     {"nullable_items", kFlag},
     {"pointer", kText,
      "value,optional,array,optional array,array optional,array array,out,out array,fill"},
     {"length", kText | kInteger},
     {"item_length", kText | kInteger},
     {"bytes", kFlag},
     {"later_version", kFlag},
     {"dtype", kText},
     {"kept", kText},
     {"within", kText},
     {"ownership", kText, "owned,borrowed,consumed,unknown"},
     {"parent", kText},
     {"variant", kText},
     {"release", kText},
     {"release_items", kText},
     {"unsure", kText},
     {"otherwise", kText | kList},
     {"on_error", kText, "runs,never"},
     {"callback", kText, "allocator,deleter,hook"}});

std::string origin_of(const toml::source_region& region) {
  return fmt::format("{}:{}", region.path ? *region.path : "profile", region.begin.line);
}

std::string describe_accepted(int accepts) {
  std::vector<std::string_view> forms;
  if ((accepts & kText) != 0) forms.emplace_back("a string");
  if ((accepts & kInteger) != 0)
    forms.emplace_back((accepts & kReal) != 0 ? "a number" : "an integer");
  if ((accepts & kFlag) != 0) forms.emplace_back("true or false");
  if ((accepts & kList) != 0) forms.emplace_back("a list of those");
  return fmt::to_string(fmt::join(forms, " or "));
}

Literal read_literal(const toml::node& node, const Key& key) {
  if (const auto* text = node.as_string(); text != nullptr && (key.accepts & kText) != 0) {
    const std::vector<std::string_view> words = split(key.words, ',');
    if (!words.empty() && std::ranges::find(words, text->get()) == words.end()) {
      throw InputError("{}: '{}' cannot be \"{}\"; it is one of: {}", origin_of(node.source()),
                       key.name, text->get(), fmt::join(words, ", "));
    }
    return text->get();
  }
  if (node.is_integer() && (key.accepts & kInteger) != 0) return node.as_integer()->get();
  if (node.is_floating_point() && (key.accepts & kReal) != 0) {
    return node.as_floating_point()->get();
  }
  if (node.is_boolean() && (key.accepts & kFlag) != 0) return int64_t{node.as_boolean()->get()};
  throw InputError("{}: '{}' must be {}", origin_of(node.source()), key.name,
                   describe_accepted(key.accepts));
}

Setting read_setting(const toml::node& node, const Key& key) {
  Setting setting{.origin = origin_of(node.source())};
  if (node.is_array() && (key.accepts & kList) != 0) {
    for (const toml::node& item : *node.as_array())
      setting.items.push_back(read_literal(item, key));
  } else {
    setting.items.push_back(read_literal(node, key));
  }
  return setting;
}

const toml::table& as_table(const toml::node& node) {
  if (!node.is_table()) throw InputError("{}: expected a table", origin_of(node.source()));
  return *node.as_table();
}

Settings read_settings(const toml::node& node, std::span<const Key> keys) {
  Settings settings;
  for (const auto& [name, value] : as_table(node)) {
    const auto key = std::ranges::find(keys, name.str(), &Key::name);
    if (key == keys.end()) {
      std::vector<std::string> known;
      for (const Key& other : keys) known.emplace_back(other.name);
      throw InputError("{}: unknown key '{}'{}", origin_of(name.source()), name.str(),
                       suggestion(name.str(), known));
    }
    if (key->accepts != kSection) settings.set(std::string(name), read_setting(value, *key));
  }
  return settings;
}

// TOML tables have no order, but the first code of a set is special.
std::vector<std::pair<std::string, const toml::node*>> in_file_order(const toml::node* node) {
  std::vector<std::pair<std::string, const toml::node*>> entries;
  if (node == nullptr) return entries;
  for (const auto& [name, value] : as_table(*node)) entries.emplace_back(name, &value);
  std::ranges::sort(entries, [](const auto& first, const auto& second) {
    return first.second->source().begin < second.second->source().begin;
  });
  return entries;
}

template <typename Named>
Named& find_or_add(std::vector<Named>& list, const std::string& name) {
  const int index = index_by_name(list, name);
  return index == kNone ? list.emplace_back(Named{.name = name}) : list[index];
}

void read_rules(const toml::node& node, Profile& profile) {
  if (!node.is_array()) throw InputError("{}: 'rules' must be a list", origin_of(node.source()));
  for (const toml::node& item : *node.as_array()) {
    const Settings settings = read_settings(item, kRuleKeys);
    profile.rules.push_back({.function = settings.pattern("function"),
                             .param = settings.pattern("param"),
                             .type = settings.pattern("type"),
                             .next = settings.pattern("next"),
                             .annotation = settings.pattern("annotation"),
                             .settings = settings});
    // Settings are copied to all that they select, and a selector may list every function.
    profile.rules.back().settings.set("function", {});
  }
}

void add_source(const ProfileSource& source, Profile& profile) {
  const toml::table root = parse_toml(source.text, source.name);
  if (const int64_t version = root["version"].value_or(kProfileVersion);
      version != kProfileVersion) {
    throw InputError("{}: the profile has version {}, and this bindsan reads version {}",
                     source.name, version, kProfileVersion);
  }
  profile.general.merge(read_settings(root, kGeneralKeys));
  if (const auto* node = root.get("errors")) profile.errors.merge(read_settings(*node, kErrorKeys));
  if (const auto* node = root.get("table")) profile.table.merge(read_settings(*node, kTableKeys));
  if (const auto* node = root.get("rules")) read_rules(*node, profile);
  for (const auto& [name, node] : in_file_order(root.get("handles"))) {
    find_or_add(profile.handles, name).settings.merge(read_settings(*node, kHandleKeys));
  }
  for (const auto& [name, node] : in_file_order(root.get("codes"))) {
    auto& codes = find_or_add(profile.code_sets, name).codes;
    codes.clear();
    for (const auto& [code, value] : in_file_order(node)) {
      codes.emplace_back(code, read_setting(*value, {code, kInteger | kText}));
    }
    if (codes.empty()) throw InputError("{}: no codes in '{}'", origin_of(node->source()), name);
  }
}

fs::path locate(const std::string& name, const fs::path& folder) {
  fs::path built_in = profiles_folder() / (name + ".toml");
  if (name.find_first_of("/.") != std::string::npos) return folder / name;
  if (fs::exists(built_in)) return built_in;
  if (fs::exists(folder / name)) return folder / name;
  std::vector<std::string> known;
  for (const fs::path& file : list_files(profiles_folder(), ".toml")) {
    if (file.parent_path() == profiles_folder()) known.push_back(file.stem());
  }
  throw InputError("{}: neither a file nor a built-in profile, which are: {}", name,
                   fmt::join(known, ", "));
}

}  // namespace

Profile parse_profile(const std::vector<ProfileSource>& sources) {
  Profile profile;
  for (const ProfileSource& source : sources) add_source(source, profile);
  return profile;
}

std::vector<ProfileSource> read_profile(const std::string& name_or_path) {
  std::vector<ProfileSource> sources;
  fs::path folder;
  for (std::string name = name_or_path; !name.empty();) {
    if (sources.size() == kDeepestExtension) {
      throw InputError("{}: 'extends' goes round in a circle, or more than {} deep", name_or_path,
                       kDeepestExtension);
    }
    const fs::path path = locate(name, folder);
    require_file(path, "profile");
    sources.insert(sources.begin(), {.name = path, .text = read_text_file(path, kLargestProfile)});
    // As a failed save leaves it. With no conventions, every error would look like a bug.
    if (trim(sources.front().text).empty())
      throw InputError("{}: the profile is empty", path.string());
    name = parse_profile({sources.front()}).general.text("extends");
    folder = path.parent_path();
  }
  return sources;
}

}  // namespace bindsan
