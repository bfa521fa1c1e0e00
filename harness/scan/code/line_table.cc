#include "harness/scan/code/line_table.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include <map>

namespace bindsan {
namespace {

void ignore(llvm::Error error) { llvm::consumeError(std::move(error)); }

class LineReader {
 public:
  explicit LineReader(const std::function<bool(const std::string&)>& is_wanted)
      : is_wanted_(is_wanted) {}

  void read(llvm::DWARFContext& context, llvm::DWARFUnit& unit) {
    const llvm::DWARFDebugLine::LineTable* lines = context.getLineTableForUnit(&unit);
    if (lines == nullptr) return;
    files_of_unit_.assign(lines->Prologue.FileNames.size() + 1, std::nullopt);
    for (size_t i = 0; i < files_of_unit_.size(); ++i) {
      std::string path;
      if (lines->getFileNameByIndex(i, unit.getCompilationDir(),
                                    llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath,
                                    path))
        files_of_unit_[i] = index_of(fs::path(path).lexically_normal());
    }
    for (size_t i = 0; i + 1 < lines->Rows.size(); ++i) {
      const llvm::DWARFDebugLine::Row& row = lines->Rows[i];
      if (row.EndSequence == 0) {
        add(row.File, {.begin = row.Address.Address,
                       .end = lines->Rows[i + 1].Address.Address,
                       .line = row.Line});
      }
    }
    for (const llvm::DWARFDebugInfoEntry& entry : unit.dies()) {
      if (entry.getTag() == llvm::dwarf::DW_TAG_inlined_subroutine) add_call({&unit, &entry});
    }
  }

  LineTable take() { return std::move(table_); }

 private:
  std::optional<uint32_t> index_of(const std::string& path) {
    const auto [entry, is_new] = indices_.try_emplace(path);
    if (is_new && is_wanted_(path)) {
      entry->second = table_.files.size();
      table_.files.push_back(path);
    }
    return entry->second;
  }

  bool is_wanted(uint64_t file) const {
    return file < files_of_unit_.size() && files_of_unit_[file];
  }

  void add(uint64_t file, LineRange range) {
    if (!is_wanted(file) || range.line == 0 || range.begin >= range.end) return;
    range.file = *files_of_unit_[file];
    table_.ranges.push_back(range);
  }

  void add_call(const llvm::DWARFDie& call) {
    const uint64_t file =
        llvm::dwarf::toUnsigned(call.find(llvm::dwarf::DW_AT_call_file), UINT64_MAX);
    if (!is_wanted(file)) return;
    const uint32_t line = llvm::dwarf::toUnsigned(call.find(llvm::dwarf::DW_AT_call_line), 0);
    llvm::Expected<llvm::DWARFAddressRangesVector> ranges = call.getAddressRanges();
    if (!ranges) return ignore(ranges.takeError());
    for (const llvm::DWARFAddressRange& range : *ranges)
      add(file, {.begin = range.LowPC, .end = range.HighPC, .line = line, .is_inlined_call = true});
  }

  const std::function<bool(const std::string&)>& is_wanted_;
  std::map<std::string, std::optional<uint32_t>> indices_;
  std::vector<std::optional<uint32_t>> files_of_unit_;
  LineTable table_;
};

}  // namespace

LineTable read_line_table(const fs::path& library,
                          const std::function<bool(const std::string&)>& is_wanted) {
  auto file = llvm::object::ObjectFile::createObjectFile(library.c_str());
  if (!file) {
    ignore(file.takeError());
    return {};
  }
  const std::unique_ptr<llvm::DWARFContext> context = llvm::DWARFContext::create(
      *file->getBinary(), llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr, "", ignore,
      ignore);
  LineReader reader(is_wanted);
  for (const std::unique_ptr<llvm::DWARFUnit>& unit : context->compile_units())
    reader.read(*context, *unit);
  return reader.take();
}

}  // namespace bindsan
