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
  enum class As : uint8_t { Unknown, Void, Bool, Integer, Float, Pointer };

  As as = As::Unknown;
  uint32_t size = 0;
  bool is_c_long = false;  // Eight bytes under LP64, four under LLP64.

  bool operator==(const Passed&) const = default;

  static constexpr Passed integer(uint32_t size) { return {.as = As::Integer, .size = size}; }
  static constexpr Passed real(uint32_t size) { return {.as = As::Float, .size = size}; }
  static constexpr Passed boolean(uint32_t size) { return {.as = As::Bool, .size = size}; }
  static constexpr Passed pointer() { return {.as = As::Pointer, .size = 8}; }
  static constexpr Passed c_long() { return {.as = As::Integer, .size = 8, .is_c_long = true}; }
};

struct HostValue {
  std::string spelling;
  Passed value;
  Passed pointee;
  bool points_to_one = false;  // As `out` does. Other pointers may stand for untyped memory.
};

struct HostImport {
  std::string symbol;
  std::string library;  // Equal for imports that are meant to come from one library.
  std::string file;
  uint32_t line = 0;
  std::vector<HostValue> params;
  HostValue result;
  bool has_plain_signature = true;  // Not variadic, and not rewritten by the host's runtime.
  bool is_conditional = false;      // Under #if or #[cfg], so perhaps for another platform.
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

}  // namespace bindsan
