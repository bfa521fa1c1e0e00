// A native function as a host language declares it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace bindsan {

// How a value crosses the boundary, which is all that the two sides must agree on.
struct Passed {
  // A Descriptor is the struct through which Fortran passes an array with its bounds.
  enum class As : uint8_t { Unknown, Void, Bool, Integer, Float, Pointer, Descriptor };

  As as = As::Unknown;
  uint32_t size = 0;
  bool is_halved_on_windows = false;

  bool operator==(const Passed&) const = default;

  static constexpr Passed nothing() { return {.as = As::Void}; }
  static constexpr Passed integer(uint32_t size) { return {.as = As::Integer, .size = size}; }
  static constexpr Passed real(uint32_t size) { return {.as = As::Float, .size = size}; }
  static constexpr Passed boolean(uint32_t size) { return {.as = As::Bool, .size = size}; }
  static constexpr Passed pointer() { return {.as = As::Pointer, .size = 8}; }
  static constexpr Passed c_long() { return {As::Integer, 8, true}; }
  static constexpr Passed wide_char() { return {As::Integer, 4, true}; }
};

struct HostValue {
  enum class Use : uint8_t {
    Any,        // A pointer may stand for untyped memory, and an integer for an address.
    Output,     // Points to one value, which the host reads afterwards.
    Reference,  // Points to one value, because the declaration does not say "by value".
    Text,       // Points to characters.
    Number,     // Is not meant for an address.
    Default,    // A result that the host does not declare.
  };

  std::string name;  // Of the parameter, if it has one.
  std::string spelling;
  Passed value;
  Passed pointee;
  Use use = Use::Any;
  bool is_freed = false;             // A string that the host's runtime frees once it has a copy.
  std::vector<HostValue> signature;  // Of a callback, if known: its parameters, then its result.

  bool operator==(const HostValue&) const = default;
};

struct HostImport {
  std::string symbol;   // Empty if the declaration could not be read.
  std::string library;  // Equal for imports that are meant to come from one library.
  std::string file;
  uint32_t line = 0;
  std::vector<HostValue> params;
  HostValue result;
  bool has_plain_signature = true;  // Not variadic, and not rewritten by the host's runtime.
  bool has_params = true;           // ctypes can call a function without declaring them.
  bool is_conditional = false;      // Under #if or #[cfg], so perhaps for another platform.
  bool names_library = true;        // Otherwise `library` only stands for the block that it is in.
};

// Types by their unqualified names. A name with two meanings has none.
class TypeNames {
 public:
  TypeNames() = default;
  // Each meaning comes with its names, separated by spaces.
  TypeNames(std::initializer_list<std::pair<std::string_view, Passed>> meanings) {
    for (const auto& [names, passed] : meanings) {
      for (const std::string_view name : split(names, ' ')) define(name, {.value = passed});
    }
  }

  void define(std::string_view name, const HostValue& type) {
    HostValue& known = types_.try_emplace(std::string(name), type).first->second;
    if (known.value != type.value) known = {};
    if (known.pointee != type.pointee) known.pointee = {};
  }
  HostValue find(std::string_view name) const {
    const auto found = types_.find(name);
    return found == types_.end() ? HostValue{} : found->second;
  }

 private:
  std::map<std::string, HostValue, std::less<>> types_;
};

// DllImport and LibraryImport methods.
std::vector<HostImport> read_csharp_imports(const std::vector<fs::path>& files);

// The functions of extern "C" blocks.
std::vector<HostImport> read_rust_imports(const std::vector<fs::path>& files);

// The functions that ctypes is told the types of, or that are called through it.
std::vector<HostImport> read_python_imports(const std::vector<fs::path>& files);

// The bind(c) procedures of interface blocks.
std::vector<HostImport> read_fortran_imports(const std::vector<fs::path>& files);

}  // namespace bindsan
