#include "harness/check/callers.h"

#include <algorithm>
#include <cctype>

#include "harness/check/host_sources.h"
#include "harness/check/syntax.h"

namespace bindsan {
namespace {

struct HostMember {
  const SyntaxNode* node;
  std::string owner;
  bool is_public = false;
};

void list_host_members(const SyntaxNode& node, const std::string& owner, bool is_visible,
                       std::vector<HostMember>& members) {
  const bool is_public = is_visible && node.child("public") != nullptr;
  if (node.rule == "member") members.push_back({&node, owner, is_public});
  if (node.rule != "type") return;
  for (const SyntaxNode& child : node.children)
    list_host_members(child, node.name, is_public, members);
}

std::map<std::string_view, int> word_counts(std::string_view text) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::map<std::string_view, int> counts;
  for (const char* start = text.begin();
       (start = std::find_if(start, text.end(), is_letter)) != text.end();) {
    const char* end = std::find_if_not(start, text.end(), is_letter);
    ++counts[{start, end}];
    start = end;
  }
  return counts;
}

using Mentions = std::map<std::string_view, std::vector<const HostMember*>>;

std::set<std::string> public_members_above(const HostMember& import, const Mentions& mentions) {
  std::set<std::string> found;
  std::set<const HostMember*> seen = {&import};
  for (std::vector waiting = {&import}; !waiting.empty();) {
    const HostMember& member = *waiting.back();
    waiting.pop_back();
    const std::string& name = member.node->name;
    if (member.is_public) found.insert(member.owner + (name.empty() ? "" : "." + name));
    const auto users = mentions.find(name);
    if ((member.is_public && &member != &import) || users == mentions.end()) continue;
    for (const HostMember* user : users->second) {
      // Many types have helpers of one name.
      const bool may_call = &member == &import || user->owner == member.owner ||
                            user->node->text.find(member.owner) != std::string::npos;
      if (may_call && seen.insert(user).second) waiting.push_back(user);
    }
  }
  return found;
}

}  // namespace

Callers::Callers(const std::vector<fs::path>& hosts, const std::vector<HostImport>& imports) {
  const std::vector<fs::path> files = csharp_sources_in(hosts);
  if (files.empty()) return;
  const std::vector<SyntaxNode> types = match_syntax("csharp_members.yml", files);
  std::vector<HostMember> members;
  for (const SyntaxNode& type : types) list_host_members(type, "", /*is_visible=*/true, members);
  Mentions mentions;
  std::map<std::pair<std::string, uint32_t>, const HostMember*> by_place;
  std::map<std::string, int, std::less<>> uses;  // Less the declarations.
  for (const HostMember& member : members) {
    by_place[{member.node->file, member.node->line}] = &member;
    for (const auto& [word, count] : word_counts(member.node->text))
      mentions[word].push_back(&member);
  }
  for (const fs::path& file : files) {
    const std::string source = read_source(file);
    for (const auto& [word, count] : word_counts(source)) uses[std::string(word)] += count;
  }
  std::vector<std::pair<const HostImport*, const HostMember*>> declared;
  for (const HostImport& import : imports) {
    const auto member = by_place.find({import.file, import.line});
    if (member == by_place.end()) {
      called_.insert(import.symbol);
      continue;
    }
    const SyntaxNode& node = *member->second->node;
    uses[node.name] -= word_counts(node.text)[node.name];
    declared.emplace_back(&import, member->second);
  }
  for (const auto& [import, member] : declared) {
    const bool is_used = uses[member->node->name] > 0;
    is_whole_ = is_whole_ || is_used;
    if (is_used || member->is_public) called_.insert(import->symbol);
    public_members_[import->symbol].merge(public_members_above(*member, mentions));
  }
}

void Callers::describe(Observation& observation) const {
  if (!is_whole_) return;
  observation.is_uncalled = !called_.contains(observation.function);
  if (const auto found = public_members_.find(observation.function); found != public_members_.end())
    observation.reached_by = found->second;
}

}  // namespace bindsan
