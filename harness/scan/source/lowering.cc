#include "harness/scan/source/lowering.h"

#include <fmt/format.h>

#include <set>

#include "harness/scan/clang_types.h"
#include "harness/scan/source/body_lowering.h"
#include "harness/scan/source/cursors.h"

namespace bindsan {
namespace {

class UnitLowering {
 public:
  explicit UnitLowering(OwnFiles& own_files) : own_files_(own_files) {}

  Implementation run(CXCursor root) {
    visit_scope(root);
    while (!waiting_.empty()) {
      const auto [key, definition] = waiting_.back();
      waiting_.pop_back();
      const auto [file, line] = place_of(definition);
      implementation_.functions[key] = {
          .place = fmt::format("{}:{}", fs::weakly_canonical(file).string(), line),
          .body = lower_body(definition, implementation_,
                             [this](CXCursor callee) { return follow(callee); })};
    }
    return std::move(implementation_);
  }

 private:
  static std::pair<std::string, unsigned> place_of(CXCursor cursor) {
    CXFile file = nullptr;
    unsigned line = 0;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &line, nullptr, nullptr);
    return {take_string(clang_getFileName(file)), line};
  }

  bool is_own(CXCursor cursor) {
    return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)) == 0 &&
           own_files_.contains(place_of(cursor).first);
  }

  void visit_scope(CXCursor scope) {
    for_each_child(scope, [&](CXCursor child) {
      if (child.kind == CXCursor_LinkageSpec || child.kind == CXCursor_Namespace) {
        if (is_own(child)) visit_scope(child);
      } else if (child.kind == CXCursor_FunctionDecl || child.kind == CXCursor_CXXMethod) {
        if (clang_isCursorDefinition(child) != 0) follow(child);
      }
    });
  }

  std::string follow(CXCursor function) {
    if (!is_own(function)) return "";
    std::string key = take_string(clang_getCursorUSR(function));
    const std::string name = name_of(function);
    if (key == "c:@F@" + name) key = name;
    const CXCursor definition = clang_getCursorDefinition(function);
    if (clang_Cursor_isNull(definition) == 0 && seen_.insert(key).second) {
      waiting_.emplace_back(key, definition);
    }
    return key;
  }

  OwnFiles& own_files_;
  Implementation implementation_;
  std::set<std::string> seen_;
  std::vector<std::pair<std::string, CXCursor>> waiting_;
};

}  // namespace

Implementation lower_unit(const ClangUnit& unit, OwnFiles& own_files) {
  return UnitLowering(own_files).run(clang_getTranslationUnitCursor(unit.get()));
}

}  // namespace bindsan
