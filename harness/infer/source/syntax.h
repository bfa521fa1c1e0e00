// A binding's implementation as plain data: as much of each function's syntax as tells what it does
// with its arguments.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace bindsan {

struct Node {
  // The comments give the children.
  enum class Op : uint8_t {
    Other,  // Whatever it holds, in order.
    Block,
    If,       // The condition, a branch, and perhaps another. Also the ?: operator.
    Loop,     // The condition, the body and the step.
    Switch,   // The subject and the body.
    Label,    // Its statement. For a case, `name` is "case" and `value` is set.
    Jump,     // None: break, continue or goto.
    Try,      // The block, then its handlers.
    Return,   // Perhaps a value.
    Fail,     // What is thrown, or a call that does not return.
    Declare,  // Perhaps the first value of variable `value`.
    Variable,
    Global,
    This,
    Integer,
    Text,
    Null,
    Assign,      // The place and the value.
    Update,      // The same, for += and the like, with `name` for the operator.
    Binary,      // Its operands.
    Not,         // Its operand.
    Index,       // The pointer and the index, which is 0 for * and ->.
    Address,     // The place.
    Field,       // The object.
    EnumCast,    // The number.
    Downcast,    // The pointer or reference, to a base of `type`.
    OpaqueCast,  // The same or an integer, whose own type says nothing of `type`.
    Call,        // The arguments.
    MethodCall,  // The object, then the arguments.
    Construct,   // The arguments.
    CallBack,    // A pointer to a function, then the arguments.
    Lambda,      // The body.
    New,         // Its operands. `name` is "new" or "new[]".
    Delete,      // The pointer.
  };

  Op op = Op::Other;
  std::string name;
  // A constant, the number of a variable, or for an index the size of an element.
  int64_t value = 0;
  // The class or enum that it gives, through a pointer, a reference or a smart pointer.
  std::string type;
  // The key of the function that is called, if that is declared in the binding's own files.
  std::string callee;
  // For an argument, the name that the callee gives to it.
  std::string parameter;
  // If it is a pointer, the size of what it points to, or 1 if that has none. Otherwise 0.
  int64_t stride = 0;
  bool is_writable = false;  // What it points to.
  std::vector<Node> children;
};

struct Definition {
  std::string place;  // "file:line"
  Node body;          // The first variables are the parameters.
};

struct Implementation {
  // By key. That of a function with C linkage is its name.
  std::map<std::string, Definition> functions;
  std::map<std::string, std::vector<std::string>> bases;  // Direct or not, of each class.
  std::map<std::string, std::map<std::string, int64_t>> enums;
};

}  // namespace bindsan
