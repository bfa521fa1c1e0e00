#include "harness/scan/source/cursors.h"

#include "harness/scan/clang_types.h"
#include "harness/scan/source/source_types.h"

namespace bindsan {

std::string name_of(CXCursor cursor) { return take_string(clang_getCursorSpelling(cursor)); }

bool is_expression(CXCursor cursor) { return clang_isExpression(cursor.kind) != 0; }

Cursors parts_of(CXCursor parent) {
  Cursors parts;
  for_each_child(parent, [&](CXCursor child) {
    if (is_expression(child) || clang_isStatement(child.kind) != 0 ||
        child.kind == CXCursor_VarDecl) {
      parts.push_back(child);
    }
  });
  return parts;
}

std::optional<int64_t> constant_of(CXCursor expression) {
  if (!is_integer_type(value_type(expression))) return std::nullopt;
  CXEvalResult result = clang_Cursor_Evaluate(expression);
  if (result == nullptr) return std::nullopt;
  const bool is_integer = clang_EvalResult_getKind(result) == CXEval_Int;
  const int64_t value = is_integer ? clang_EvalResult_getAsLongLong(result) : 0;
  clang_EvalResult_dispose(result);
  return is_integer ? std::optional(value) : std::nullopt;
}

bool is_alias(CXType declared) {
  const CXType type = clang_getCanonicalType(declared);
  return type.kind == CXType_LValueReference && clang_getPointeeType(type).kind != CXType_Record &&
         refers_to_mutable(type);
}

bool is_alias(CXCursor variable) { return is_alias(clang_getCursorType(variable)); }

// libclang tells of this attribute only in print.
bool never_returns(CXCursor function) {
  if (clang_getCursorResultType(function).kind != CXType_Void) return false;
  CXPrintingPolicy policy = clang_getCursorPrintingPolicy(function);
  clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
  const std::string text = take_string(clang_getCursorPrettyPrinted(function, policy)) +
                           take_string(clang_getTypeSpelling(clang_getCursorType(function)));
  clang_PrintingPolicy_dispose(policy);
  return text.find("noreturn") != std::string::npos || text.find("_Noreturn") != std::string::npos;
}

}  // namespace bindsan
