#include "harness/scan/header_scan.h"

#include <algorithm>
#include <memory>
#include <set>

#include "harness/scan/clang_types.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"

namespace bindsan {
namespace {

using Index = std::unique_ptr<void, decltype(&clang_disposeIndex)>;
using Unit = std::unique_ptr<CXTranslationUnitImpl, decltype(&clang_disposeTranslationUnit)>;

enum class Language : uint8_t { Cxx, C };

Unit parse(const Index& index, const HeaderSet& set, Language language) {
  // Naming the toolchain's compiler makes libclang use its configuration and system headers.
  const fs::path toolchain = toolchain_folder();
  std::vector<std::string> arguments = {
      toolchain / "bin" / (language == Language::Cxx ? "clang++" : "clang"),
      language == Language::Cxx ? "-xc++" : "-xc",
      language == Language::Cxx ? "-std=c++20" : "-std=gnu17",
      "-w",
      "-fparse-all-comments",
      "-isystem" + (toolchain / "include/torch/csrc/api/include").string()};
  for (const fs::path& folder : set.include_folders) arguments.push_back("-I" + folder.string());
  for (const std::string& define : set.defines) arguments.push_back("-D" + define);
  for (const fs::path& header : set.headers) {
    arguments.insert(arguments.end(), {"-include", header});
  }
  std::vector<const char*> pointers(arguments.size());
  std::ranges::transform(arguments, pointers.begin(), &std::string::c_str);

  CXUnsavedFile empty_source{.Filename = "bindsan-scan", .Contents = "", .Length = 0};
  CXTranslationUnit unit = nullptr;
  const CXErrorCode error = clang_parseTranslationUnit2FullArgv(
      index.get(), empty_source.Filename, pointers.data(), static_cast<int>(pointers.size()),
      &empty_source, 1, CXTranslationUnit_SkipFunctionBodies, &unit);
  if (error != CXError_Success) {
    throw InputError("{}: clang cannot read the header", set.headers.front().string());
  }
  return {unit, clang_disposeTranslationUnit};
}

std::vector<std::string> errors_of(const Unit& unit) {
  std::vector<std::string> errors;
  for (unsigned i = 0; i < clang_getNumDiagnostics(unit.get()); ++i) {
    CXDiagnostic diagnostic = clang_getDiagnostic(unit.get(), i);
    if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
      errors.push_back(
          take_string(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation)));
    }
    clang_disposeDiagnostic(diagnostic);
  }
  return errors;
}

class Collector {
 public:
  Collector(const Unit& unit, const HeaderSet& set) {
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

ScannedHeaders scan_headers(const HeaderSet& set) {
  const Index index(clang_createIndex(0, 0), clang_disposeIndex);
  Unit unit = parse(index, set, Language::Cxx);
  if (const std::vector<std::string> errors = errors_of(unit); !errors.empty()) {
    unit = parse(index, set, Language::C);
    if (!errors_of(unit).empty()) {
      const bool lacks_include = errors.back().ends_with("file not found");
      throw InputError("{}{}", lacks_include ? errors.back() : errors.front(),
                       lacks_include ? " (give its folder with -I)" : "");
    }
  }

  ScannedHeaders scanned{.declarations = Collector(unit, set).take()};
  clang_getInclusions(
      unit.get(),
      [](CXFile file, CXSourceLocation* /*stack*/, unsigned depth, CXClientData files) {
        if (depth == 0) return;
        static_cast<std::vector<std::string>*>(files)->push_back(
            take_string(clang_getFileName(file)));
      },
      &scanned.files);
  return scanned;
}

}  // namespace bindsan
