// A reproducer while it is being written.
#pragma once

#include <fmt/format.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/api/model.h"
#include "harness/reproducer/reproducer.h"

namespace bindsan {

// Ready-made pieces, each written at most once, and only if it is used.
enum class Helper : uint8_t {
  Expect,
  Lend,
  Revoke,
  Read,
  SampleFile,
  StoredFile,
  FailingAllocation,
  GuardedStorage,
  Gpu,
  ComputeSanitizer,
  DeviceBlocks,
  HeapBytes,
  Error
};

class ReproducerSource {
 public:
  ReproducerSource(const Api& model, const ReproducerSetting& where, const Observation& bug);

  // Adds a line to the function that makes the calls.
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_ += indent_ + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }
  // Lines between these two are the body of an `if` or `for`. If there are none, only
  // `otherwise` is written.
  void open(const std::string& statement);
  void close(const std::string& otherwise = "");
  void blank_line();

  // A variable name that is not yet taken.
  std::string name_for(std::string_view wish);
  void use(Helper helper);
  // The C++ name of a function of the binding.
  std::string callee(int function);
  // An expression that calls a function that takes just one handle, and gives its first result.
  std::string call_on(int function, const std::string& handle);
  // A statement that gives back `pointer`; nothing if the host does not.
  std::string release_statement(const MemoryRelease& how, const std::string& pointer,
                                const std::string& allocator = "");

  bool is_kind(std::string_view kind) const { return finding.kind == kind; }
  // Whether the bug is in what happens to the host's own arrays and strings.
  bool guards_arguments() const { return finding.memory == Memory::Argument; }

  std::string includes() const;
  std::string helpers();
  const std::string& body() const { return body_; }

  const Api& api;
  const ReproducerSetting& setting;
  const Observation& finding;
  // Vectors of handles, each with its type, that the host releases at the end.
  std::vector<std::pair<std::string, int>> finalized_lists;
  std::vector<std::string> closing_lines;  // To come after all releases.

 private:
  std::string error_helper();

  std::string body_;
  std::string indent_ = "  ";
  std::vector<std::pair<size_t, size_t>>
      open_blocks_;  // Where each starts, and where its lines do.
  std::map<std::string, int, std::less<>> names_;
  std::set<Helper> helpers_;
  std::set<int> functions_;
  std::map<int, std::string> wrappers_;
};

std::string c_string(std::string_view bytes);

// Text that is safe after "//".
std::string comment_text(std::string_view text);

// How the release function spells a handle type. Empty if there is none.
std::string handle_spelling(const Api& api, int handle);

// Whether a handle travels as an integer here, although it is a pointer elsewhere.
bool is_disguised(const Api& api, const Type& handle);

// A type's spelling without the const that would stop a variable of it from being written.
std::string writable(const Type& type);

}  // namespace bindsan
