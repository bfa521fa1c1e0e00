// The API model: a binding's functions with all that a correct host must know to call them.
// Everything after this point in the pipeline works from the model alone.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "harness/api/device.h"
#include "harness/api/dtype.h"
#include "harness/api/expression.h"
#include "harness/api/given_file.h"
#include "harness/api/loading.h"
#include "harness/api/managed_member.h"
#include "harness/api/role.h"

namespace bindsan {

// For an index of a function, parameter, handle type or variant.
constexpr int kNone = -1;
// For a parameter index: the first handle that the call gives back.
constexpr int kResult = -2;

// Of a function, or fields of a struct.
constexpr size_t kMostParams = 64;

using Literal = std::variant<int64_t, double, std::string>;

enum class Kind : uint8_t {
  Void,
  Bool,
  Int,
  Float,
  Code,         // An integer from a named set, such as a dtype.
  Handle,       // An object of the binding.
  String,       // Ends at a zero byte, unless it has a count elsewhere.
  File,         // The path of a file.
  FileContent,  // The bytes of a file, with a count elsewhere.
  Address,      // A pointer that the host does not follow.
  Pointer,      // To one value, members[0].
  Array,        // To several of members[0].
  Struct,       // The fields are the members.
  Callback,     // The members are its parameters, then its result.
};

enum class Ownership : uint8_t {
  Borrowed,  // An argument stays the host's. A result stays the binding's.
  Owned,     // Passes to whoever receives it: an argument is consumed, a result must be released.
};

// For how long the binding may use memory or a callback that the host lends it.
struct Lifetime {
  enum class Until : uint8_t { Return, Deleter, HandleReleased, ProgramEnd };
  Until until = Until::Return;
  int param = kNone;  // The deleter, or the handle, which may be kResult.
};

// How the host gives back a string or an array that it was handed.
struct MemoryRelease {
  enum class By : uint8_t {
    Nobody,
    Free,
    Function,
    Unknown
  };  // If unknown, a leak proves nothing.
  By by = By::Nobody;
  int function = kNone;
  int allocator = kNone;  // A parameter of the call, passed to `function` before the pointer.
};

struct Length {
  enum class From : uint8_t {
    Count,       // The program chooses, and parameter `param` is told.
    Expression,  // Other arguments decide. The program's elements repeat to fill it.
    Terminator,  // A null or zero element ends it.
    Allocator,   // What an allocator callback was asked for.
  };
  From from = From::Count;
  int param = kNone;
  Expression expression;
  bool in_bytes = false;  // Counted in bytes, and not in elements.

  std::optional<int64_t> constant() const {
    const bool is_constant = from == From::Expression && expression.op == Expression::Op::Constant;
    return is_constant ? std::optional(expression.value) : std::nullopt;
  }
};

enum class CallbackKind : uint8_t {
  Allocator,  // Gives the binding an array to put results in.
  Deleter,    // Tells the host that lent memory is no longer needed.
  Hook,       // Anything else: a forward function, a visitor.
};

// What becomes of a deleter when the call that was given it fails.
enum class DeleterOnError : uint8_t { Unknown, Runs, Never };

struct Param;

struct Type {
  Kind kind = Kind::Void;
  uint32_t size = 0;
  bool is_signed = false;
  bool is_enum = false;
  std::string c_type;  // As a declaration would spell it.
  // An argument may be null. An output may be left unwritten.
  bool nullable = false;
  bool is_seldom_null = false;  // Any reference of C# may be null, though few are meant to be.
  std::vector<Param> members;
  std::string host_text;  // How C# makes one; see assembly_model.h.

  // Numbers, codes and strings. Codes are held as indices into their set.
  Role role = Role::None;
  std::vector<Literal> values;  // If there are any, no others are legal.
  std::vector<Literal> hints;   // Likely to be accepted.
  int64_t min = 0;
  int64_t max = 0;
  int codes = kNone;

  // Handles.
  int handle = kNone;
  int variant = kNone;
  Ownership ownership = Ownership::Borrowed;
  int parent = kNone;  // For a result: the parameter whose handle must outlive it.

  // Arrays, strings and callbacks.
  Length length;
  uint32_t usual_length = 0;    // If the declaration suggests one.
  bool is_whole_array = false;  // The C type points to the array, and not to its first element.
  int dtype_param = kNone;  // The parameter that says how an untyped buffer's elements are stored.
  Lifetime lifetime;
  MemoryRelease release;
  CallbackKind callback = CallbackKind::Hook;
  DeleterOnError on_error = DeleterOnError::Unknown;

  // For a returned address: the start of the `length` bytes that it must point into.
  std::optional<Expression> within;

  const Type& element() const;
};

// Where the value of a parameter comes from. Only Source::Program shows in a program's text.
enum class Source : uint8_t {
  Program,
  Count,    // The length of the arrays that name it.
  Fixed,    // What the expression `fixed` says.
  Size,     // The size of its struct, in the version that is passed.
  Output,   // The binding writes it.
  Error,    // The binding writes its error there.
  Harness,  // An allocator or a deleter.
  Status,   // An object that the host makes for the call, and in which the binding sets its error.
};

// A parameter of a function or callback, or a field of a struct.
struct Param {
  std::string name;
  Type type;
  Source source = Source::Program;
  Expression fixed;
  uint32_t offset = 0;          // Of a field.
  std::string doubt;            // Why the profile is only a cautious guess here.
  bool starts_version = false;  // An older version of the struct ends before this field.
  // What a schema adds.
  bool is_keyword_only = false;
  bool is_mutable = false;
  bool null_is_default = false;  // Null leaves the argument out.
  std::string host_default;      // How C# writes what null stands for.
};

inline const Type& Type::element() const { return members.front().type; }

// Calls `visit` with each handle type that `type` holds, at any depth outside callbacks.
template <typename Visit>
void for_each_handle(const Type& type, const Visit& visit) {
  if (type.kind == Kind::Handle) visit(type);
  if (type.kind == Kind::Callback) return;
  for (const Param& member : type.members) for_each_handle(member.type, visit);
}

// The array, string or file content in `param` whose length another parameter is told, or null.
const Type* counted_array(const Param& param);

// The callback's first parameter with the handle type that it returns, or kNone.
int echoed_param(const Type& callback);

// Whether a callback must return a handle and is passed none of that type.
bool callback_needs_handle(const Type& callback);

// A handle that a program can give a name to.
struct HandleResult {
  int handle = kNone;
  int variant = kNone;
  Ownership ownership = Ownership::Owned;
  int parent = kNone;

  bool fits(const Type& type) const {
    return handle == type.handle && (type.variant == kNone || type.variant == variant);
  }
};

// What a function is good for when the generator needs a tensor.
enum class Makes : uint8_t { Nothing, Tensor, View, Undefined, Conversion };

// What a host that calls by schema, or a .NET host, does with its own means.
enum class Builtin : uint8_t { None, Tensor, Read, Backward, Drop };

// The parameters of Builtin::Tensor.
enum TensorParam : uint8_t { kDtype, kShape, kElements, kForm, kDevice, kRequiresGradient };

// What a schema promises, unless the profile waives it.
struct Promises {
  bool no_write = true;  // To an argument that is not mutable.
  bool no_alias = true;  // Between an argument and a result that declares none.
  bool ignores_strides = true;
};

struct Function {
  std::string name;
  std::string file;
  uint32_t line = 0;
  std::optional<uint32_t> table_slot;  // A byte offset. Otherwise it is an exported symbol.
  bool is_available = false;           // Exported, or in the table.
  std::string skip_reason;             // Empty if programs may call it.
  std::string blocker;                 // What it lacks, in words that others may share.
  bool is_service = false;             // The host calls it on its own account, and programs do not.
  bool is_helper = false;              // The runtime's plug-in defines it, on the host's behalf.
  bool is_aimed = true;                // Otherwise it is only called around the functions that are.

  std::vector<Param> params;
  Param result;
  std::optional<Expression> precondition;
  std::optional<int64_t> failure;  // The result that says that it has failed; zero for null.
  int releases = kNone;            // The handle type that this is the release function of.
  Makes makes = Makes::Nothing;
  int spatial_rank = 0;              // 2 for conv2d.
  bool leaves_memory_unset = false;  // As `empty` does, by contract.
  Builtin builtin = Builtin::None;
  Promises promises;
  ManagedMember managed;
  std::vector<int> forms;  // The codes of the forms of tensor that it has a kernel for.

  // The returned handle and those of out-parameters, in order; then any number of listed ones.
  std::vector<HandleResult> single_results;
  std::optional<HandleResult> listed_results;

  bool is_callable() const { return skip_reason.empty(); }
  // As findings name it.
  const std::string& public_name() const { return managed.family.empty() ? name : managed.family; }
  // The single results, then the listed one.
  std::vector<HandleResult> handle_results() const {
    std::vector<HandleResult> all = single_results;
    if (listed_results) all.push_back(*listed_results);
    return all;
  }
  // Null if the call has no such result.
  const HandleResult* handle_result(size_t index) const {
    if (index < single_results.size()) return &single_results[index];
    return listed_results ? &*listed_results : nullptr;
  }
};

struct HandleType {
  std::string name;
  std::string prefix;  // Of its variables in programs.
  int release = kNone;
  int copy = kNone;    // Gives a new owned handle to the same object.
  int read = kNone;    // Reads all of the object's data.
  int finish = kNone;  // Consumes a builder, which is the only way to be rid of one.
  std::vector<int>
      backward;  // Each takes what the one before gave, and the last differentiates it.
  bool is_tensor = false;
  bool is_thread_bound = false;  // Never released on the finalizer thread.
  bool is_arena = false;   // What lives in one is never passed along with what lives in another.
  bool is_shared = false;  // Counts references, so one value may be handed out many times.
  // Kinds of object that share the C type but not each other's functions.
  std::vector<std::string> variants;
  // Of an object of .NET. Its `release` leaves it to the finalizer.
  std::vector<int> bases;  // All other types that it can be passed as.
  int dispose = kNone;     // After which it can still be used.
  std::string host_text;
};

struct Code {
  std::string name;
  int64_t value = 0;
  int getter = kNone;  // The function that returns the value, if the header does not fix it.
  const Dtype* dtype = nullptr;
  bool is_enumerator = false;  // The header has this name.
  // How the host's language writes it. For a form of tensor, what makes one of a plain `t`.
  std::string host_text;
  std::vector<std::string> cues;  // What error messages call it, in lower case.
};

// The first code is the most ordinary one.
struct CodeSet {
  std::string name;
  std::vector<Code> codes;
  int cuda = kNone;  // If these are devices, the code for CUDA.
};

// An error comes from `poll` after every call, or in the result or parameter that has
// Source::Error. It is a code, a string or an object, as that type says. Or it is set in
// the parameter that has Source::Status.
struct ErrorChannel {
  // Those that the host calls on its own account. Any may be kNone.
  std::vector<int> functions() const {
    return {poll, make, code, clear, message, release.function};
  }

  int poll = kNone;
  int make = kNone;     // Gives a status object.
  int code = kNone;     // Reads a status object.
  int clear = kNone;    // Resets a sticky error.
  int message = kNone;  // Gives the text.
  bool message_takes_error = false;
  MemoryRelease release;
  int64_t success = 0;
};

// The table is entry(), or if there is a selector, entry()->selector(version).
struct FunctionTable {
  std::string entry;
  std::string selector;
  std::optional<uint32_t> selector_slot;
  int64_t version = 0;
};

// What the model was made from, which decides how its functions are called.
enum class FrontEnd : uint8_t { Headers, Schemas, Assembly };

struct Api {
  FrontEnd front_end = FrontEnd::Headers;
  Loading loading;
  std::shared_ptr<const Api> native;  // The C functions beneath an assembly, if they are known.
  std::vector<Function> functions;
  std::vector<HandleType> handles;
  std::vector<CodeSet> code_sets;
  ErrorChannel errors;
  std::vector<int> setup;  // Functions to call once, after loading.
  std::optional<FunctionTable> table;
  // The files that a program can name. kBasicFiles come first, then the runtime's samples.
  CodeSet files;
  std::vector<GivenFile> given_files;
  bool trusts_files = false;  // Its runtime documents that a model is code.
  Device device = Device::Cpu;
  std::string runtime;                       // The plug-in to load, if any.
  bool has_imports = false;                  // The library uses symbols that its real host defines.
  std::vector<std::string> kernel_prefixes;  // Of the names of the runtime's own functions.
  std::vector<std::string>
      cycle_prefixes;  // Of those that allocate objects which users can tie in a ring.
  std::vector<std::string> runtime_headers;  // Parts of their paths.
  // The library is an older build, so a call of a function that it lacks is skipped.
  bool may_lack_functions = false;
  bool traps_refusals = false;  // What the library prints can be read back.

  // kNone if there is none.
  int find_function(std::string_view name) const;
  size_t available_functions() const;
  bool is_a(int handle, int wanted) const;
  // Whether any code stands for CUDA.
  bool can_name_cuda() const;
  // "Module", or with a variant, "Linear Module".
  std::string handle_name(const Type& type) const;

  std::unordered_map<std::string, int> function_by_name;
};

// As many as are passed in registers.
constexpr size_t kMostSetupParams = 6;

// The constant that each parameter of a setup function is fixed at. Zero stands for null.
std::vector<int64_t> setup_arguments(const Function& function);

// Whether a function of this name makes or grows memory, and promises nothing of its content.
bool names_unset_memory(std::string_view name);

// Indices into Api::files.
enum BasicFile : uint8_t { kMissingFile, kEmptyFile, kGarbageFile, kBasicFiles };

// The index of the element of `range` with that name, or kNone.
template <typename Range>
int index_by_name(const Range& range, std::string_view name) {
  for (size_t i = 0; i < range.size(); ++i) {
    if (range[i].name == name) return static_cast<int>(i);
  }
  return kNone;
}

}  // namespace bindsan
