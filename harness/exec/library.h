// The binding, loaded into this process.
#pragma once

#include <ffi.h>

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/api/model.h"

namespace bindsan {

// Loads for good, since a library as large as libtorch cannot be unloaded safely. Throws
// InputError with the loader's message.
void* open_library(const std::string& path, bool allows_unresolved);
// The same for one whose symbols all later ones are to see.
void preload(const std::string& path);

// Throws InputError.
const void* open_table(const FunctionTable& table, void* library, const std::string& path);

class Library {
 public:
  // Throws InputError.
  Library(const Api& api, const std::string& path);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  bool has(int function) const { return entries_[function].address != nullptr; }

  // `arguments` has the address of each argument. `result` has room for the result, and for a
  // register at least. Exceptions pass through. With `stack_byte`, the function's local variables
  // start with it.
  void call(int function, void** arguments, void* result, std::optional<uint8_t> stack_byte = {});

  // For the few functions whose signature the executor knows by itself.
  template <typename Signature>
  Signature* address(int function) const {
    return reinterpret_cast<Signature*>(entries_[function].address);
  }

  int64_t code_value(int set, int64_t index) const { return code_values_[set][index]; }
  ffi_cif* callback_interface(const Type& callback);

 private:
  struct Signature {
    ffi_cif interface{.abi = FFI_DEFAULT_ABI};
    std::vector<ffi_type*> params;
  };
  struct Entry {
    void* address = nullptr;
    Signature signature;
  };
  struct StructType {
    ffi_type type{};
    std::vector<ffi_type*> fields;
  };

  ffi_type* ffi_type_of(const Type& type);
  void prepare(Signature& signature, std::span<const Param> params, const Type& result);
  void read_codes(const Api& api);

  std::vector<Entry> entries_;
  std::vector<std::vector<int64_t>> code_values_;
  std::unordered_map<const Type*, Signature> callbacks_;
  std::deque<StructType> structs_;
};

}  // namespace bindsan
