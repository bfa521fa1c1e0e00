#include "harness/scan/clang_unit.h"

#include <algorithm>

#include "harness/scan/clang_types.h"
#include "harness/support/layout.h"

namespace bindsan {
namespace {

constexpr const char* kIncludeAdvice = " (give its folder with -I)";

}  // namespace

ClangUnit::ClangUnit(const fs::path& file, SourceLanguage language,
                     const std::vector<std::string>& flags, unsigned options)
    : index_(clang_createIndex(/*excludeDeclarationsFromPCH=*/1, 0), clang_disposeIndex),
      unit_(nullptr, clang_disposeTranslationUnit) {
  // Naming the toolchain's compiler makes libclang use its configuration and system headers.
  const fs::path toolchain = toolchain_folder();
  std::vector<std::string> arguments = {
      toolchain / "bin" / (language == SourceLanguage::Cxx ? "clang++" : "clang"),
      language == SourceLanguage::Cxx ? "-xc++" : "-xc",
      language == SourceLanguage::Cxx ? "-std=c++20" : "-std=gnu17", "-w"};
  // In code that is older than C++20, a line may start with a type named `module`.
  if (language == SourceLanguage::Cxx)
    arguments.insert(arguments.end(), {"-Xclang", "-fno-cxx-modules"});
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  arguments.push_back("-isystem" + (toolchain / "include/torch/csrc/api/include").string());
  std::vector<const char*> pointers(arguments.size());
  std::ranges::transform(arguments, pointers.begin(), &std::string::c_str);

  CXUnsavedFile empty_source{.Filename = "bindsan-scan", .Contents = "", .Length = 0};
  CXTranslationUnit unit = nullptr;
  clang_parseTranslationUnit2FullArgv(
      index_.get(), file.empty() ? empty_source.Filename : file.c_str(), pointers.data(),
      static_cast<int>(pointers.size()), &empty_source, file.empty() ? 1 : 0, options, &unit);
  unit_.reset(unit);
}

std::string ClangUnit::error() const {
  if (!unit_) return "clang cannot read it with these options";
  std::string first;
  for (unsigned i = 0; i < clang_getNumDiagnostics(get()); ++i) {
    CXDiagnostic diagnostic = clang_getDiagnostic(get(), i);
    const bool is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
    const std::string message =
        take_string(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation));
    clang_disposeDiagnostic(diagnostic);
    if (is_error && message.ends_with("file not found")) return message + kIncludeAdvice;
    if (is_error && first.empty()) first = message;
  }
  return first;
}

std::vector<ClangUnit::Inclusion> ClangUnit::inclusions() const {
  std::vector<Inclusion> inclusions;
  clang_getInclusions(
      get(),
      [](CXFile file, CXSourceLocation* stack, unsigned depth, CXClientData list) {
        if (depth == 0) return;
        CXFile includer = nullptr;
        clang_getExpansionLocation(*stack, &includer, nullptr, nullptr, nullptr);
        static_cast<std::vector<Inclusion>*>(list)->push_back(
            {take_string(clang_getFileName(file)), take_string(clang_getFileName(includer))});
      },
      &inclusions);
  return inclusions;
}

bool lacks_include(const std::string& error) { return error.ends_with(kIncludeAdvice); }

}  // namespace bindsan
