#include "fuzz/library_words.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cctype>
#include <span>

#include "harness/support/process.h"

namespace bindsan {

std::string_view word_in(std::string_view bytes, Random& random) {
  constexpr int kMostDraws = 16;
  constexpr size_t kFarthest = 64;
  constexpr size_t kLongest = 48;
  const auto is_in_word = [&](size_t at) {
    const auto c = static_cast<unsigned char>(bytes[at]);
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  };
  for (int i = 0; i < kMostDraws && !bytes.empty(); ++i) {
    size_t start = random.below(bytes.size());
    const size_t farthest = std::min(start + kFarthest, bytes.size());
    while (start < farthest && !is_in_word(start)) ++start;
    size_t end = start;
    while (end < bytes.size() && end - start <= kLongest && is_in_word(end)) ++end;
    while (start > 0 && end - start <= kLongest && is_in_word(start - 1)) --start;
    // A short one is mostly chance.
    if (end - start <= kLongest && end - start >= (i < kMostDraws / 2 ? 3 : 1))
      return bytes.substr(start, end - start);
  }
  return {};
}

std::string_view constants_of(const std::string& library) {
  const Descriptor file(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = lseek(file.number(), 0, SEEK_END);
  if (size < off_t{sizeof(Elf64_Ehdr)}) return {};
  const void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (memory == MAP_FAILED) return {};
  const std::string_view bytes(static_cast<const char*>(memory), size);
  const auto part = [&](size_t offset, size_t length) {
    return bytes.substr(std::min(offset, bytes.size()), length);
  };
  const auto& header = *static_cast<const Elf64_Ehdr*>(memory);
  const std::string_view table = part(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(table.data()),
                           table.size() / sizeof(Elf64_Shdr));
  if (header.e_shstrndx >= sections.size()) return {};
  constexpr std::string_view kName(".rodata", sizeof ".rodata");
  for (const Elf64_Shdr& section : sections) {
    if (part(sections[header.e_shstrndx].sh_offset + section.sh_name, kName.size()) == kName)
      return part(section.sh_offset, section.sh_size);
  }
  return {};
}

}  // namespace bindsan
