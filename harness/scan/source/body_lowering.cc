#include "harness/scan/source/body_lowering.h"

#include <algorithm>
#include <optional>

#include "harness/scan/clang_types.h"
#include "harness/scan/source/cursors.h"
#include "harness/scan/source/source_types.h"

namespace bindsan {
namespace {

using Op = Node::Op;

// Deeper code is left out, so that no later walk can overflow the stack.
constexpr int kDeepestNesting = 200;

Node integer(int64_t value) { return {.op = Op::Integer, .value = value}; }

// An initialiser list would copy the children, and with them whole trees.
template <typename... Children>
Node with(Node node, Children... children) {
  (node.children.push_back(std::move(children)), ...);
  return node;
}

Node element(Node pointer, Node index) {
  Node node{.op = Op::Index, .value = pointer.stride};
  return with(std::move(node), std::move(pointer), std::move(index));
}

Node target_of(Node alias, CXCursor cursor) {
  alias.stride = std::max<int64_t>(clang_Type_getSizeOf(value_type(cursor)), 1);
  return element(std::move(alias), integer(0));
}

class BodyLowering {
 public:
  BodyLowering(Implementation& implementation, const FollowCallee& follow)
      : implementation_(implementation), follow_(follow) {}

  Node run(CXCursor function) {
    for (int i = 0; i < clang_Cursor_getNumArguments(function); ++i) {
      number_of(clang_Cursor_getArgument(function, i));
    }
    returns_alias_ = is_alias(clang_getCursorResultType(function));
    const Cursors parts = parts_of(function);
    return parts.empty() ? Node() : lower(parts.back());
  }

 private:
  int64_t number_of(CXCursor variable) {
    return variables_.try_emplace(clang_hashCursor(variable), variables_.size()).first->second;
  }

  Node lower(CXCursor cursor) {
    if (depth_ == kDeepestNesting) return {};
    ++depth_;
    Node node = is_expression(cursor) ? expression(cursor) : statement(cursor);
    if (is_expression(cursor)) {
      node.stride = stride_of(value_type(cursor));
      node.is_writable = node.stride > 0 && refers_to_mutable(value_type(cursor));
    }
    --depth_;
    return node;
  }

  Node over(Node node, const Cursors& parts) {
    for (const CXCursor part : parts) node.children.push_back(lower(part));
    return node;
  }

  Node statement(CXCursor cursor) {
    const Cursors parts = parts_of(cursor);
    switch (cursor.kind) {
      case CXCursor_VarDecl:
        if (clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1) return {};
        if (is_alias(cursor) && !parts.empty()) {
          return with({.op = Op::Declare, .value = number_of(cursor)},
                      with({.op = Op::Address}, lower(parts.back())));
        }
        return over({.op = Op::Declare, .value = number_of(cursor)}, parts);
      case CXCursor_IfStmt:
        return after_declarations(Op::If, parts);
      case CXCursor_SwitchStmt:
        return after_declarations(Op::Switch, parts);
      case CXCursor_ForStmt:
      case CXCursor_WhileStmt:
        return loop(parts);
      case CXCursor_DoStmt:
        if (constant_of(parts.back()) == 0) return lower(parts.front());
        [[fallthrough]];
      case CXCursor_CXXForRangeStmt:
        return with({.op = Op::Loop}, Node(), over({.op = Op::Block}, parts), Node());
      case CXCursor_CaseStmt:
        return over(
            {.op = Op::Label, .name = "case", .value = constant_of(parts.front()).value_or(0)},
            {parts.back()});
      case CXCursor_DefaultStmt:
      case CXCursor_LabelStmt:
        return over({.op = Op::Label}, parts);
      case CXCursor_BreakStmt:
      case CXCursor_ContinueStmt:
      case CXCursor_GotoStmt:
        return {.op = Op::Jump};
      case CXCursor_CXXTryStmt:
        return over({.op = Op::Try}, parts);
      case CXCursor_ReturnStmt:
        if (returns_alias_) return with({.op = Op::Return}, over({.op = Op::Address}, parts));
        return over({.op = Op::Return}, parts);
      default:
        return over({.op = Op::Block}, parts);
    }
  }

  Node after_declarations(Op op, const Cursors& parts) {
    const auto condition = std::ranges::find_if(parts, is_expression);
    if (parts.end() - condition < 2) return over({.op = Op::Block}, parts);
    Node declarations = over({.op = Op::Block}, {parts.begin(), condition});
    return with(std::move(declarations), over({.op = op}, {condition, parts.end()}));
  }

  // libclang leaves out the missing parts of a for, so the others are told by their form.
  Node loop(const Cursors& parts) {
    Node start{.op = Op::Block};
    std::optional<Node> condition;
    Node step{.op = Op::Block};
    for (size_t i = 0; i + 1 < parts.size(); ++i) {
      Node part = lower(parts[i]);
      const bool is_start = !is_expression(parts[i]) || part.op == Op::Assign || part.name == ",";
      if (condition || part.op == Op::Update) {
        step.children.push_back(std::move(part));
      } else if (is_start) {
        start.children.push_back(std::move(part));
      } else {
        condition = std::move(part);
      }
    }
    return with(std::move(start), with({.op = Op::Loop}, std::move(condition).value_or(Node()),
                                       lower(parts.back()), std::move(step)));
  }

  Node expression(CXCursor cursor) {
    if (const std::optional<int64_t> constant = constant_of(cursor)) return integer(*constant);
    const Cursors parts = parts_of(cursor);
    switch (cursor.kind) {
      case CXCursor_CXXNullPtrLiteralExpr:
      case CXCursor_GNUNullExpr:
        return {.op = Op::Null};
      case CXCursor_StringLiteral:
        return {.op = Op::Text, .name = name_of(cursor)};
      case CXCursor_CXXThisExpr:
        return {.op = Op::This};
      case CXCursor_DeclRefExpr:
        return reference(clang_getCursorReferenced(cursor));
      case CXCursor_MemberRefExpr:
        return with({.op = Op::Field, .name = name_of(cursor)}, object_of(cursor));
      case CXCursor_ArraySubscriptExpr:
        return element(lower(parts.front()), lower(parts.back()));
      case CXCursor_UnaryOperator:
        return unary(clang_getCursorUnaryOperatorKind(cursor), lower(parts.front()));
      case CXCursor_BinaryOperator:
      case CXCursor_CompoundAssignOperator:
        return binary(cursor, parts);
      case CXCursor_ConditionalOperator:
        return over({.op = Op::If}, parts);
      case CXCursor_CallExpr:
        return call(cursor, parts);
      case CXCursor_CXXThrowExpr:
        return over({.op = Op::Fail}, parts);
      case CXCursor_CXXDeleteExpr:
        return over({.op = Op::Delete}, parts);
      case CXCursor_CXXNewExpr:
        return allocation(cursor, parts);
      case CXCursor_LambdaExpr:
        return over({.op = Op::Lambda}, {parts.back()});
      case CXCursor_CStyleCastExpr:
      case CXCursor_CXXFunctionalCastExpr:
      case CXCursor_CXXStaticCastExpr:
      case CXCursor_CXXDynamicCastExpr:
      case CXCursor_CXXReinterpretCastExpr:
      case CXCursor_CXXConstCastExpr:
        return parts.empty() ? Node() : conversion(cursor, parts.back());
      case CXCursor_ParenExpr:
      case CXCursor_UnexposedExpr:
        return parts.size() == 1 ? conversion(cursor, parts.front()) : over({}, parts);
      case CXCursor_UnaryExpr:  // The operand of sizeof is not evaluated.
        return {};
      default:
        return over({}, parts);
    }
  }

  Node reference(CXCursor declaration) {
    const bool is_variable =
        declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl;
    if (!is_variable) return {};
    if (clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1) {
      return {.op = Op::Global, .name = take_string(clang_getCursorUSR(declaration))};
    }
    Node variable{.op = Op::Variable, .value = number_of(declaration)};
    return is_alias(declaration) ? target_of(std::move(variable), declaration) : variable;
  }

  Node object_of(CXCursor member) {
    const Cursors parts = parts_of(member);
    Node object = parts.empty() ? Node{.op = Op::This, .stride = 1} : lower(parts.front());
    return object.stride > 0 ? element(std::move(object), integer(0)) : std::move(object);
  }

  static Node unary(CXUnaryOperatorKind kind, Node operand) {
    switch (kind) {
      case CXUnaryOperator_Deref:
        return element(std::move(operand), integer(0));
      case CXUnaryOperator_AddrOf:
        return with({.op = Op::Address}, std::move(operand));
      case CXUnaryOperator_LNot:
        return with({.op = Op::Not}, std::move(operand));
      case CXUnaryOperator_PreInc:
      case CXUnaryOperator_PostInc:
        return with({.op = Op::Update, .name = "+"}, std::move(operand), integer(1));
      case CXUnaryOperator_PreDec:
      case CXUnaryOperator_PostDec:
        return with({.op = Op::Update, .name = "-"}, std::move(operand), integer(1));
      default:
        return with({}, std::move(operand));
    }
  }

  Node binary(CXCursor cursor, const Cursors& parts) {
    if (parts.size() != 2) return over({}, parts);
    std::string name =
        take_string(clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor)));
    if (cursor.kind == CXCursor_BinaryOperator) {
      return over({.op = name == "=" ? Op::Assign : Op::Binary, .name = name}, parts);
    }
    name.pop_back();
    return over({.op = Op::Update, .name = name}, parts);
  }

  Node allocation(CXCursor cursor, const Cursors& parts) {
    const CXType made = clang_getCanonicalType(clang_getPointeeType(value_type(cursor)));
    const bool is_array =
        !parts.empty() && is_integer_type(value_type(parts.front())) &&
        clang_equalTypes(value_type(parts.front()), clang_getUnqualifiedType(made)) == 0;
    return over({.op = Op::New, .name = is_array ? "new[]" : "new", .type = type_of(cursor)},
                parts);
  }

  std::string type_of(CXCursor expression) {
    return record_type(value_type(expression), implementation_);
  }

  bool derives(const std::string& derived, const std::string& base) const {
    const auto found = implementation_.bases.find(derived);
    return found != implementation_.bases.end() && std::ranges::count(found->second, base) > 0;
  }

  Node conversion(CXCursor cast, CXCursor source) {
    Node operand = lower(source);
    const CXType to = value_type(cast);
    const CXType from = value_type(source);
    if (clang_equalTypes(to, from) != 0) return operand;
    if (to.kind == CXType_Pointer && operand.op == Op::Integer && operand.value == 0) {
      return {.op = Op::Null};
    }
    const std::string type = type_of(cast);
    if (to.kind == CXType_Enum) return with({.op = Op::EnumCast, .type = type}, std::move(operand));
    const std::string source_type = type_of(source);
    if (derives(type, source_type)) {
      return with({.op = Op::Downcast, .type = type}, std::move(operand));
    }
    const bool is_opaque =
        to.kind == CXType_Pointer &&
        (is_integer_type(from) || (from.kind == CXType_Pointer && !type.empty() &&
                                   type != source_type && !derives(source_type, type)));
    return is_opaque ? with({.op = Op::OpaqueCast, .type = type}, std::move(operand))
                     : std::move(operand);
  }

  Node call(CXCursor cursor, const Cursors& parts) {
    const CXCursor callee = clang_getCursorReferenced(cursor);
    Node node{.op = Op::Call, .name = name_of(callee), .type = type_of(cursor)};
    const int count = clang_Cursor_getNumArguments(cursor);
    const bool is_method =
        (callee.kind == CXCursor_CXXMethod || callee.kind == CXCursor_ConversionFunction) &&
        clang_CXXMethod_isStatic(callee) == 0;
    // That of an operator is among the arguments.
    const bool has_object_first = is_method && count > clang_Cursor_getNumArguments(callee) &&
                                  node.name.starts_with("operator");
    if (is_method) {
      node.op = Op::MethodCall;
      if (!has_object_first) node.children.push_back(parts.empty() ? Node() : object_of(parts[0]));
    } else if (callee.kind == CXCursor_Constructor) {
      node.op = Op::Construct;
    } else if (callee.kind != CXCursor_FunctionDecl && callee.kind != CXCursor_CXXMethod) {
      return over({.op = Op::CallBack}, parts);
    }
    if (clang_CXXMethod_isVirtual(callee) == 0) node.callee = follow_(callee);
    // Another library's template takes a reference to whatever it only passes on.
    const bool may_change_arguments =
        !node.callee.empty() ||
        clang_Cursor_isNull(clang_getSpecializedCursorTemplate(callee)) != 0;
    for (int i = 0; i < count; ++i) {
      Node& argument = node.children.emplace_back(lower(clang_Cursor_getArgument(cursor, i)));
      const CXCursor parameter = clang_Cursor_getArgument(callee, has_object_first ? i - 1 : i);
      if (may_change_arguments && is_alias(parameter))
        argument = with({.op = Op::Address}, std::move(argument));
      argument.parameter = name_of(parameter);
    }
    if (never_returns(callee)) return with({.op = Op::Fail}, std::move(node));
    if (!node.callee.empty() && is_alias(clang_getCursorResultType(callee))) {
      return target_of(std::move(node), cursor);
    }
    return recognised(std::move(node), callee);
  }

  // Calls that stand for something of the language itself.
  Node recognised(Node call, CXCursor callee) {
    if (call.name == "operator=" && call.children.size() == 2) call.op = Op::Assign;
    if (call.name == "__builtin_expect") return std::move(call.children.front());
    if (call.children.size() != 1) return call;
    const bool is_copy = clang_CXXConstructor_isCopyConstructor(callee) != 0 ||
                         clang_CXXConstructor_isMoveConstructor(callee) != 0;
    if (is_copy && call.children.front().op == Op::Variable) return std::move(call.children[0]);
    if (call.callee.empty() && (call.name == "move" || call.name == "forward") &&
        call.op == Op::Call) {
      return std::move(call.children.front());
    }
    // A template such as object.as<T>() gives the object itself as a subclass.
    const bool gives_subclass =
        call.op == Op::MethodCall && clang_Cursor_getNumTemplateArguments(callee) != 0 &&
        clang_getTemplateCursorKind(clang_getSpecializedCursorTemplate(callee)) ==
            CXCursor_CXXMethod &&
        derives(call.type, type_of(clang_getCursorSemanticParent(callee)));
    if (gives_subclass || call.name == "dynamic_pointer_cast" ||
        call.name == "static_pointer_cast") {
      call.op = Op::Downcast;
    }
    return call;
  }

  Implementation& implementation_;
  const FollowCallee& follow_;
  std::map<unsigned, int64_t> variables_;
  int depth_ = 0;
  bool returns_alias_ = false;
};

}  // namespace

Node lower_body(CXCursor function, Implementation& implementation, const FollowCallee& follow) {
  return BodyLowering(implementation, follow).run(function);
}

}  // namespace bindsan
