#include "harness/scan/header_scan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "harness/scan/clang_types.h"
#include "harness/scan/clang_unit.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

constexpr std::array kHeaderExtensions = {".h", ".hh", ".hpp", ".hxx"};

ClangUnit parse(const HeaderSet& set, SourceLanguage language) {
  std::vector<std::string> flags = set.flags();
  flags.emplace_back("-fparse-all-comments");
  for (const fs::path& header : set.headers) flags.insert(flags.end(), {"-include", header});
  ClangUnit unit({}, language, flags, CXTranslationUnit_SkipFunctionBodies);
  if (unit.get() == nullptr) {
    throw InputError("{}: clang cannot read the header", set.headers.front().string());
  }
  return unit;
}

class Collector {
 public:
  Collector(const ClangUnit& unit, const HeaderSet& set) {
    for (const fs::path& header : set.headers) {
      named_.push_back(clang_getFile(unit.get(), header.c_str()));
    }
    visit_scope(clang_getTranslationUnitCursor(unit.get()));
  }

  std::vector<Declaration> take() { return std::move(declarations_); }

 private:
  void visit_scope(CXCursor scope) {
    for_each_child(scope, [&](CXCursor child) {
      if (child.kind == CXCursor_LinkageSpec || child.kind == CXCursor_Namespace) {
        visit_scope(child);
      } else if (child.kind == CXCursor_FunctionDecl) {
        visit_function(child);
      } else if (child.kind == CXCursor_StructDecl && scope.kind != CXCursor_Namespace) {
        visit_table(child);
      }
    });
  }

  void visit_function(CXCursor function) {
    if (clang_getCursorLinkage(function) != CXLinkage_External ||
        clang_Cursor_isFunctionInlined(function) != 0) {
      return;
    }
    if (Declaration* added = add(function, clang_getCursorType(function), "")) {
      added->has_c_linkage = take_string(clang_Cursor_getMangling(function)) == added->name;
    }
  }

  void visit_table(CXCursor record) {
    for_each_child(record, [&](CXCursor field) {
      if (field.kind != CXCursor_FieldDecl) return;
      const CXType type = clang_getCursorType(field);
      if (clang_getPointeeType(clang_getCanonicalType(type)).kind != CXType_FunctionProto) return;
      if (Declaration* added = add(field, type, take_string(clang_getCursorSpelling(record)))) {
        added->slot = clang_Cursor_getOffsetOfField(field) / 8;
      }
    });
  }

  Declaration* add(CXCursor cursor, CXType type, const std::string& table) {
    const CXSourceLocation location = clang_getCursorLocation(cursor);
    CXFile file = nullptr;
    unsigned line = 0;
    clang_getExpansionLocation(location, &file, &line, nullptr, nullptr);
    const bool named =
        std::ranges::any_of(named_, [&](CXFile own) { return clang_File_isEqual(own, file) != 0; });
    if (!named && clang_Location_isInSystemHeader(location) != 0) return nullptr;
    std::string name = take_string(clang_getCursorSpelling(cursor));
    if (!seen_.insert(table + "." + name).second) return nullptr;

    const CType described = describe_type(type, cursor);
    const CXType function =
        table.empty() ? type : clang_getPointeeType(clang_getCanonicalType(type));
    return &declarations_.emplace_back(
        Declaration{.name = std::move(name),
                    .signature = table.empty() ? described : described.pointee(),
                    .file = take_string(clang_getFileName(file)),
                    .line = line,
                    .comment = take_string(clang_Cursor_getRawCommentText(cursor)),
                    .table = table,
                    .in_named_header = named,
                    .is_variadic = function.kind != CXType_FunctionNoProto &&
                                   clang_isFunctionTypeVariadic(function) != 0});
  }

  std::vector<CXFile> named_;
  std::set<std::string> seen_;
  std::vector<Declaration> declarations_;
};

}  // namespace

bool has_header_extension(const fs::path& file) {
  return std::ranges::count(kHeaderExtensions, file.extension()) > 0;
}

void HeaderSet::expand_folders() {
  for (const fs::path& path : std::exchange(headers, {})) {
    if (std::error_code missing; !fs::is_directory(path, missing)) {
      headers.push_back(path);
      continue;
    }
    const size_t before = headers.size();
    for (const char* extension : kHeaderExtensions)
      std::ranges::copy(list_files(path, extension), std::back_inserter(headers));
    if (headers.size() == before) {
      throw InputError("{}: holds no header ({})", path.string(),
                       fmt::join(kHeaderExtensions, ", "));
    }
    last_folders.push_back(fs::absolute(path));
  }
}

std::vector<std::string> HeaderSet::flags() const {
  std::vector<std::string> flags;
  flags.reserve(include_folders.size() + last_folders.size() + defines.size());
  for (const fs::path& folder : include_folders) {
    // The system's C library does not go with the toolchain's headers, so it must come after them.
    const bool has_libc = fs::exists(folder / "features.h") && fs::exists(folder / "stdlib.h");
    flags.push_back((has_libc ? "-idirafter" : "-I") + folder.string());
  }
  for (const fs::path& folder : last_folders) flags.push_back("-idirafter" + folder.string());
  for (const std::string& define : defines) flags.push_back("-D" + define);
  return flags;
}

ScannedHeaders scan_headers(const HeaderSet& set) {
  const ClangUnit as_cxx = parse(set, SourceLanguage::Cxx);
  std::optional<ClangUnit> as_c;
  if (const std::string error = as_cxx.error(); !error.empty()) {
    as_c = parse(set, SourceLanguage::C);
    if (!as_c->error().empty()) throw InputError("{}", error);
  }
  const ClangUnit& unit = as_c ? *as_c : as_cxx;
  ScannedHeaders scanned{.declarations = Collector(unit, set).take()};
  for (const ClangUnit::Inclusion& inclusion : unit.inclusions()) {
    scanned.files.push_back(inclusion.file);
  }
  return scanned;
}

}  // namespace bindsan
