#include "harness/campaign/search_state.h"

namespace bindsan {

int TextLog::append(std::string_view text) {
  const size_t offset = used_.fetch_add(text.size());
  if (offset + text.size() > characters_.size()) return kNone;
  const size_t index = count_++;
  if (index >= kMostTexts) return kNone;
  text.copy(&characters_[offset], text.size());
  entries_[index].offset = offset;
  entries_[index].size = text.size();
  return static_cast<int>(index);
}

std::string_view TextLog::at(size_t index) const {
  const size_t size = entries_[index].size;
  return {&characters_[entries_[index].offset], size};
}

void Shelf::add(int entry, Random& random) {
  if (entry == kNone) return;
  const uint32_t known = count;
  entries[known < entries.size() ? known : random.below(entries.size())] = entry;
  ++count;
}

std::optional<size_t> Shelf::pick(Random& random) const {
  const size_t known = std::min<size_t>(count, entries.size());
  if (known == 0) return std::nullopt;
  return entries[random.below(known)] % TextLog::kMostTexts;
}

bool SearchState::is_new_feature(uint64_t feature) {
  std::atomic<uint8_t>& byte = feature_bits[(feature / 8) % feature_bits.size()];
  const auto bit = static_cast<uint8_t>(1U << (feature % 8));
  return (byte.load(std::memory_order_relaxed) & bit) == 0 && (byte.fetch_or(bit) & bit) == 0;
}

}  // namespace bindsan
