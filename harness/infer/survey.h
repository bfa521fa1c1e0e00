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
    bool is_tensor = false;
    // All that look like its release function, the likeliest first.
    std::vector<std::string> releases;
    std::string copy;
    std::string read;
  };

  struct Errors {
    enum class Place : uint8_t { Nowhere, Poll, Result, Param };
    Place place = Place::Nowhere;
    std::string type;  // The spelling of the result or the parameter.
    std::string poll;
    std::string clear;
    std::string message;
    std::string release;
    int64_t success = 0;
    std::string object;  // The name of an error object's type.
  };

  explicit Survey(const std::vector<Declaration>& declarations);

  // Null if the type is no handle.
  const Handle* handle_of(const CType& type) const;
  bool is_error(const CField& field) const;
  // The parameters of a function, without its result and its error.
  std::vector<const CField*> inputs_of(const Declaration& function) const;
  // The handle type that a function returns, or writes to its last parameter; or null.
  const Handle* product_of(const Declaration& function) const;
  // How to release a string, going by what a comment says; nothing if it says neither way.
  std::string string_release(const Prose& comment, const CType& string) const;

  std::vector<const Declaration*> functions;  // The exported ones.
  std::vector<Handle> handles;
  Errors errors;
  std::vector<std::string> string_releases;
  std::vector<std::string> setup;
  std::map<std::string, Prose> file_comments;

 private:
  void find_error_place();
  void find_error_functions();
  void consider_error_function(const Declaration& function, const CType& error);
  void find_handles();
  void find_handle_functions(Handle& handle) const;
};

constexpr std::string_view kReleaseWords =
    "dispose,destroy,release,delete,free,close,unref,drop,dealloc";

// The name by which a type would be a handle; nothing if it cannot be one.
std::string handle_name_of(const CType& type);

}  // namespace bindsan
