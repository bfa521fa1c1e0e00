#include "harness/scan/code/elf_reader.h"

#include <llvm/Object/BuildID.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <cstring>

#include "harness/support/error.h"
#include "harness/support/hash.h"

namespace bindsan {
namespace {

namespace elf = llvm::ELF;
using Format = llvm::object::ELF64LE;
using Object = llvm::object::ELF64LEObjectFile;

class Reader {
 public:
  explicit Reader(fs::path library) : library_(std::move(library)) {
    require_file(library_, "shared library");
    file_ =
        std::make_shared<File>(take(llvm::object::ObjectFile::createObjectFile(library_.c_str())));
    object_ = llvm::dyn_cast<Object>(file_->getBinary());
    if (object_ == nullptr || object_->getArch() != llvm::Triple::x86_64 ||
        elf().getHeader().e_type != elf::ET_DYN) {
      throw InputError("{}: not an x86-64 shared library", library_.string());
    }
  }

  uint64_t hash_loaded_bytes() const {
    const llvm::ArrayRef<uint8_t> id = llvm::object::getBuildID(object_);
    uint64_t hash = 0;
    for (const Format::Phdr& segment : take(elf().program_headers())) {
      if (segment.p_type != elf::PT_LOAD) continue;
      llvm::ArrayRef<uint8_t> bytes = take(elf().getSegmentContents(segment));
      // The file's header says where the debug information ends.
      if (segment.p_offset == 0)
        bytes = bytes.drop_front(std::min(bytes.size(), sizeof(Format::Ehdr)));
      if (!id.empty() && id.begin() >= bytes.begin() && id.end() <= bytes.end()) {
        hash = hash_pair(hash, llvm::xxh3_64bits({bytes.begin(), id.begin()}));
        bytes = {id.end(), bytes.end()};
      }
      hash = hash_pair(hash, llvm::xxh3_64bits(bytes));
    }
    return hash;
  }

  Image read() && {
    image_.file = file_;
    const Format::ShdrRange headers = take(elf().sections());
    read_sections(headers);
    read_dynamic_symbols();
    for (const Format::Shdr& header : headers) {
      if (header.sh_type == elf::SHT_SYMTAB) read_symbols(header);
      if ((header.sh_flags & elf::SHF_ALLOC) != 0) read_pointers(header);
    }
    order_symbols();
    read_declared_sizes();
    read_initialisers(headers);
    return std::move(image_);
  }

 private:
  using File = llvm::object::OwningBinary<llvm::object::ObjectFile>;

  const llvm::object::ELFFile<Format>& elf() const { return object_->getELFFile(); }

  template <typename Value>
  Value take(llvm::Expected<Value> value) const {
    if (value) return std::move(*value);
    throw InputError("{}: not an x86-64 shared library: {}", library_.string(),
                     llvm::toString(value.takeError()));
  }

  uint64_t word_at(uint64_t address) const {
    uint64_t word = 0;
    const std::string_view bytes = image_.bytes_at(address, sizeof(word));
    std::memcpy(&word, bytes.data(), bytes.size());
    return word;
  }

  static uint64_t address_of(const Format::Sym& symbol) {
    return symbol.st_value + (symbol.getType() == elf::STT_TLS ? kThreadLocals : 0);
  }

  void read_sections(Format::ShdrRange headers) {
    uint64_t thread_locals = 0;
    for (const Format::Phdr& segment : take(elf().program_headers())) {
      if (segment.p_type == elf::PT_TLS) thread_locals = segment.p_vaddr;
    }
    for (const Format::Shdr& header : headers) {
      if ((header.sh_flags & elf::SHF_ALLOC) == 0 || header.sh_size == 0) continue;
      Section section{.name = take(elf().getSectionName(header)),
                      .address = header.sh_addr,
                      .size = header.sh_size,
                      .is_code = (header.sh_flags & elf::SHF_EXECINSTR) != 0};
      section.is_mutable =
          (header.sh_flags & elf::SHF_WRITE) != 0 && section.name != ".data.rel.ro";
      if ((header.sh_flags & elf::SHF_TLS) != 0) section.address += kThreadLocals - thread_locals;
      if (header.sh_type != elf::SHT_NOBITS)
        section.bytes = llvm::toStringRef(take(elf().getSectionContents(header)));
      image_.sections.push_back(section);
      if (is_one_array(section))
        image_.symbols.push_back({section.name, section.address, section.size});
    }
    std::ranges::sort(image_.sections, {}, &Section::address);
  }

  // Code walks such a section from __start_NAME to __stop_NAME, and names nothing in it.
  static bool is_one_array(const Section& section) {
    return !section.is_code && !section.name.starts_with('.');
  }

  void read_dynamic_symbols() {
    const std::vector<llvm::object::VersionEntry> versions = take(object_->readDynsymVersions());
    dynamic_symbols_.emplace_back();
    for (const llvm::object::ELFSymbolRef& entry : object_->getDynamicSymbolIterators()) {
      const Format::Sym& symbol = *take(object_->getSymbol(entry.getRawDataRefImpl()));
      const std::string name = take(entry.getName()).str();
      const size_t index = dynamic_symbols_.size() - 1;
      const auto version = index < versions.size() ? versions[index] : llvm::object::VersionEntry{};
      if (symbol.isUndefined()) {
        dynamic_symbols_.push_back({.import = name + "@" + version.Name});
        continue;
      }
      dynamic_symbols_.push_back({.address = address_of(symbol)});
      // Of several versions, dlsym finds the default.
      if (version.Name.empty() || version.IsVerDef) image_.exports[name] = address_of(symbol);
    }
  }

  void read_symbols(const Format::Shdr& table) {
    image_.is_stripped = false;
    const llvm::StringRef names = take(elf().getStringTableForSymtab(table));
    for (const Format::Sym& symbol : take(elf().symbols(&table))) {
      const Section* section = image_.section_at(address_of(symbol));
      if (symbol.isUndefined() || symbol.isAbsolute() || symbol.getType() == elf::STT_SECTION ||
          section == nullptr || is_one_array(*section)) {
        continue;
      }
      if (symbol.st_size == 0 && (!section->is_code || symbol.getType() != elf::STT_FUNC)) continue;
      image_.symbols.push_back({.name = take(symbol.getName(names)),
                                .address = address_of(symbol),
                                .size = symbol.st_size,
                                .is_code = section->is_code,
                                .is_local = symbol.getBinding() == elf::STB_LOCAL});
    }
  }

  void order_symbols() {
    std::vector<Symbol>& symbols = image_.symbols;
    // Which alias is kept must not depend on the order of linking.
    std::ranges::sort(symbols, [](const Symbol& a, const Symbol& b) {
      return std::tie(a.address, b.size, a.name) < std::tie(b.address, a.size, b.name);
    });
    std::vector<Symbol> outermost;
    for (const Symbol& symbol : symbols) {
      if (outermost.empty() ||
          symbol.address - outermost.back().address >= std::max<uint64_t>(outermost.back().size, 1))
        outermost.push_back(symbol);
    }
    symbols = std::move(outermost);
    for (size_t i = 0; i < symbols.size(); ++i) {
      Symbol& symbol = symbols[i];
      const Section* section = image_.section_at(symbol.address);
      // Functions in assembly often state no size.
      if (symbol.size == 0 && section != nullptr) {
        const uint64_t next = i + 1 < symbols.size() ? symbols[i + 1].address : UINT64_MAX;
        symbol.size = std::min(next, section->address + section->size) - symbol.address;
      }
      symbol.declared_size = symbol.size;
    }
  }

  void read_pointers(const Format::Shdr& table) {
    if (table.sh_type == elf::SHT_RELR) {
      for (const Format::Rel& entry : elf().decode_relrs(take(elf().relrs(table))))
        image_.pointers[entry.r_offset] = {.address = word_at(entry.r_offset)};
    }
    if (table.sh_type != elf::SHT_RELA) return;
    for (const Format::Rela& entry : take(elf().relas(table))) {
      const uint32_t type = entry.getType(false);
      const uint32_t symbol = entry.getSymbol(false);
      if (type == elf::R_X86_64_NONE || symbol >= dynamic_symbols_.size()) continue;
      Pointer& pointer = image_.pointers[place_of(entry.r_offset)];
      if (symbol != 0) {
        pointer = dynamic_symbols_[symbol];
        pointer.offset = entry.r_addend;
      } else if (type == elf::R_X86_64_DTPMOD64) {
        pointer = {.address = kThreadLocals + word_at(entry.r_offset + 8), .is_own_module = true};
      } else {
        const bool is_thread_local = type == elf::R_X86_64_TPOFF64 || type == elf::R_X86_64_TLSDESC;
        pointer.address = entry.r_addend + (is_thread_local ? kThreadLocals : 0);
      }
    }
  }

  // The initial values of thread-local variables have been moved to kThreadLocals.
  uint64_t place_of(uint64_t address) const {
    for (const Format::Phdr& segment : take(elf().program_headers())) {
      if (segment.p_type == elf::PT_TLS && address - segment.p_vaddr < segment.p_filesz)
        return address - segment.p_vaddr + kThreadLocals;
    }
    return address;
  }

  // A buffer that shrinks may keep its size with the red zone, and all the code that uses it.
  void read_declared_sizes() {
    constexpr uint64_t kDescriptorSize = 64;
    const auto table = std::ranges::find(image_.sections, "asan_globals", &Section::name);
    if (table == image_.sections.end()) return;
    for (uint64_t offset = 0; offset < table->bytes.size(); offset += kDescriptorSize) {
      const Pointer* global = image_.pointer_at(table->address + offset);
      if (global == nullptr) continue;
      const auto symbol =
          std::ranges::lower_bound(image_.symbols, global->address, {}, &Symbol::address);
      if (symbol != image_.symbols.end() && symbol->address == global->address)
        symbol->declared_size = word_at(table->address + offset + 8);
    }
  }

  void read_initialisers(Format::ShdrRange headers) {
    for (const Format::Dyn& entry : take(elf().dynamicEntries())) {
      if (entry.getTag() == elf::DT_INIT || entry.getTag() == elf::DT_FINI)
        image_.initialisers.push_back(entry.getPtr());
    }
    for (const Format::Shdr& header : headers) {
      if (header.sh_type != elf::SHT_INIT_ARRAY && header.sh_type != elf::SHT_FINI_ARRAY) continue;
      for (auto entry = image_.pointers.lower_bound(header.sh_addr);
           entry != image_.pointers.end() && entry->first - header.sh_addr < header.sh_size;
           ++entry) {
        image_.initialisers.push_back(entry->second.address);
      }
    }
  }

  fs::path library_;
  std::shared_ptr<File> file_;
  const Object* object_ = nullptr;
  std::vector<Pointer> dynamic_symbols_;
  Image image_;
};

}  // namespace

Image read_image(const fs::path& library) { return Reader(library).read(); }

uint64_t hash_loaded_bytes(const fs::path& library) { return Reader(library).hash_loaded_bytes(); }

}  // namespace bindsan
