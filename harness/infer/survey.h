// The conventions that hold for a whole binding: its handle types and its error channel.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/api/declaration.h"
#include "harness/infer/cues.h"

namespace bindsan {

struct Survey {
  struct Handle {
    std::string name;
    std::string record;  // The struct that it points to, if any.
    bool is_tensor = false;
    // All that look like its release function, the likeliest first.
    std::vector<std::string> releases;
    std::string copy;
    std::string read;
    std::string finish;  // Of a builder.
    bool is_shared = false;
    bool is_arena = false;
    bool is_bound = false;  // It is a context, or is made in one.
    std::vector<std::string> variants;
    std::string variant_functions;

    // Nothing releases it alone, so it goes with what it was made in.
    bool is_resident() const { return releases.empty() && finish.empty(); }
  };

  struct Errors {
    enum class Place : uint8_t { Nowhere, Poll, Result, Param, Status };
    Place place = Place::Nowhere;
    std::string type;  // The spelling of the result or the parameter.
    std::string poll;
    std::string make;
    std::string code;
    std::string clear;
    std::string message;
    std::string release;
    int64_t success = 0;
    std::string object;  // The name of an error object's type.
  };

  struct Table {
    std::string type;
    std::string entry;
    std::string selector;
    int64_t version = 0;
  };

  explicit Survey(const std::vector<Declaration>& declarations);

  // The functions that a header declares, and that the library needs from its host.
  void find_imports(const std::vector<Declaration>& declarations, std::string_view symbols);

  // Null if the type is no handle.
  const Handle* handle_of(const CType& type) const;
  bool is_error(const CField& field) const;
  // Whether the error channel tells if a call of it has failed.
  bool reports_errors(const Declaration& function) const;
  // The parameters of a function, without its result and its error.
  std::vector<const CField*> inputs_of(const Declaration& function) const;
  // The handle type that a function returns, or writes to its last or first parameter; or null.
  const Handle* product_of(const Declaration& function) const;
  // How to release a string, going by what a comment says; nothing if it says neither way.
  std::string string_release(const Prose& comment, const CType& string) const;

  std::vector<const Declaration*> functions;  // The exported ones, and those of the table.
  Table table;
  std::vector<Macro> macros;
  bool has_runtime_dtypes = false;  // The profile that it extends has the codes "dtype".
  bool can_abort = false;           // It has a function that asserts or aborts.
  std::vector<Handle> handles;
  Errors errors;
  std::vector<std::string> string_releases;
  std::vector<std::string> setup;
  std::vector<std::string> imports;
  std::map<std::string, Prose> file_comments;

 private:
  void find_table(const std::vector<Declaration>& declarations);
  void find_setup();
  bool find_status_object();
  void find_error_place();
  void find_error_functions();
  void consider_error_function(const Declaration& function, const CType& error);
  void find_handles();
  void find_handle_functions(Handle& handle) const;
  void find_homes();
  void find_variants(Handle& handle) const;
};

inline const CType& result_of(const Declaration& function) {
  return function.signature.members.back().type;
}

inline size_t arity(const Declaration& function) { return function.signature.members.size() - 1; }

// Whether its name suggests that it holds a status.
bool is_named_like_error(const CType& type);

constexpr std::string_view kMakerWords = "new,create,copy,clone,make,open,load,ctor,alloc,allocate";

constexpr std::string_view kMayBeNull =
    "may be null,can be null,or null,optional,nullable,may be 0,null means,nullptr means,"
    "if null,if not null,= null,if this argument is null,if it is null";

constexpr std::string_view kFinishWords = "finish,build,finalize,commit";

constexpr std::string_view kReleaseWords =
    "dispose,destroy,release,delete,free,close,unref,drop,dealloc";

// The name by which a type would be a handle; nothing if it cannot be one.
std::string handle_name_of(const CType& type);

}  // namespace bindsan
