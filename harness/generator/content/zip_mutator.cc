// The archive is edited where it stands, and not written anew: a loader may rely on its padding,
// and a program holds only the differences from a large file.
#include <zlib.h>

#include <cstring>
#include <optional>
#include <vector>

#include "harness/generator/content/containers.h"

namespace bindsan {
namespace {

constexpr std::string_view kLocalMark = "PK\3\4";
constexpr std::string_view kCentralMark = "PK\1\2";
constexpr std::string_view kDescriptorMark = "PK\7\10";
constexpr std::string_view kEndMark = "PK\5\6";
constexpr std::string_view kEnd64Mark = "PK\6\6";
constexpr std::string_view kLocator64Mark = "PK\6\7";
constexpr size_t kLocalSize = 30;
constexpr size_t kCentralSize = 46;
constexpr size_t kLocator64Size = 20;
constexpr size_t kLargestEntry = size_t{64} << 20;

// Offsets in an entry's local header. Those in its central header are two more.
enum HeaderField : uint8_t {
  kMethod = 8,
  kChecksum = 14,
  kPacked = 18,
  kUnpacked = 22,
  kName = 26,
  kExtra = 28
};
constexpr size_t kCentralComment = 32;
constexpr size_t kCentralOffset = 42;

class Archive {
 public:
  explicit Archive(std::string& bytes) : bytes_(bytes) {
    if (!has(0, kLocalMark)) return;
    end_ = bytes_.rfind(kEndMark);
    for (size_t at = get(end_, 16, 4); has(at, kCentralMark);) {
      entries_.push_back(at);
      at += kCentralSize + get(at, kName + 2, 2) + get(at, kExtra + 2, 2) +
            get(at, kCentralComment, 2);
    }
  }

  bool mutate(Random& random, const MutateContent& mutate_entry) {
    if (entries_.empty()) return false;
    const size_t central = random.pick(entries_);
    const size_t local = get(central, kCentralOffset, 4);
    const size_t start = local + kLocalSize + get(local, kName, 2) + get(local, kExtra, 2);
    const size_t packed = get(central, kPacked + 2, 4);
    if (!has(local, kLocalMark) || start + packed > entries_.front()) return false;
    std::optional<std::string> content = bytes_.substr(start, packed);
    if (get(central, kMethod + 2, 2) != 0)
      content = inflated(*content, get(central, kUnpacked + 2, 4));
    if (!content) return false;
    mutate_entry(*content);

    const uint64_t checksum =
        crc32_z(0, reinterpret_cast<const Bytef*>(content->data()), content->size());
    std::vector<size_t> summaries = {local + kChecksum, central + kChecksum + 2};
    if (has(start + packed, kDescriptorMark))
      summaries.push_back(start + packed + kDescriptorMark.size());
    for (const size_t summary : summaries) {
      set(summary, 4, checksum);
      set(summary + 4, 4, content->size());
      set(summary + 8, 4, content->size());
    }
    set(local + kMethod, 2, 0);
    set(central + kMethod + 2, 2, 0);
    shift_offsets_after(local, content->size() - packed);
    bytes_.replace(start, packed, *content);
    return true;
  }

 private:
  bool has(size_t at, std::string_view mark) const {
    return at < bytes_.size() && bytes_.compare(at, mark.size(), mark) == 0;
  }

  // Zero outside the archive.
  uint64_t get(size_t header, size_t field, size_t width) const {
    uint64_t number = 0;
    if (header < bytes_.size() && field + width <= bytes_.size() - header)
      std::memcpy(&number, &bytes_[header + field], width);
    return number;
  }

  void set(size_t at, size_t width, uint64_t number) {
    if (at + width <= bytes_.size()) std::memcpy(&bytes_[at], &number, width);
  }

  void shift_offsets_after(size_t local, uint64_t growth) {
    const auto shift = [&](size_t at, size_t width) {
      if (get(at, 0, width) > local) set(at, width, get(at, 0, width) + growth);
    };
    for (const size_t central : entries_) shift(central + kCentralOffset, 4);
    shift(end_ + 16, 4);
    const size_t locator = end_ - kLocator64Size;
    if (!has(locator, kLocator64Mark)) return;
    if (const size_t end64 = get(locator, 8, 8); has(end64, kEnd64Mark)) shift(end64 + 48, 8);
    shift(locator + 8, 8);
  }

  static std::optional<std::string> inflated(std::string& packed, size_t size) {
    if (size > kLargestEntry) return std::nullopt;
    std::string content(size, '\0');
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                    .avail_in = static_cast<uInt>(packed.size()),
                    .next_out = reinterpret_cast<Bytef*>(content.data()),
                    .avail_out = static_cast<uInt>(size)};
    const bool is_whole =
        inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    return is_whole ? std::optional(std::move(content)) : std::nullopt;
  }

  std::string& bytes_;
  size_t end_ = 0;
  std::vector<size_t> entries_;  // Their central headers.
};

}  // namespace

bool mutate_zip(std::string& bytes, Random& random, const MutateContent& mutate_entry) {
  return Archive(bytes).mutate(random, mutate_entry);
}

}  // namespace bindsan
