#include "harness/exec/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "harness/exec/runtime.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

void* read_slot(const void* table, uint32_t offset) {
  void* function = nullptr;
  std::memcpy(static_cast<void*>(&function), static_cast<const char*>(table) + offset,
              sizeof function);
  return function;
}

struct StackFill {
  void* function;
  uint64_t bytes;
};

// libffi uses the stack below a call while it prepares it, so filling is the very last step. It
// passes the StackFill in r10. No argument is in any of these registers.
[[gnu::naked]] void fill_stack_and_jump() {
  asm(R"(
      movq 8(%r10), %xmm15
      leaq -16384(%rsp), %r11
  1:  movq %xmm15, (%r11)
      addq $8, %r11
      cmpq %rsp, %r11
      jb 1b
      jmpq *(%r10))");
}

// An error parameter or field is described by what it points to.
const Type& passed_type(const Param& param) {
  static const Type address{.kind = Kind::Address, .size = sizeof(void*)};
  return param.source == Source::Error ? address : param.type;
}

void* open_with(const std::string& path, int flags) {
  void* library = dlopen(path.c_str(), flags);
  if (library != nullptr) return library;
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const std::string problem = dlerror();
  const size_t at = problem.find(kUndefined);
  const std::string symbol = at == std::string::npos ? "" : problem.substr(at + kUndefined.size());
  if (!symbol.starts_with("_Z")) throw InputError("{}: cannot be loaded: {}", path, problem);
  throw InputError(
      "{}: cannot be loaded: nothing defines {}. It was built for another C++ ABI or another "
      "version of a library than the one that loads with it",
      path, demangle(symbol.c_str()));
}

}  // namespace

const void* open_table(const FunctionTable& table, void* library, const std::string& path) {
  const void* result = reinterpret_cast<const void* (*)()>(dlsym(library, table.entry.c_str()))();
  if (result != nullptr && table.selector_slot) {
    void* select = read_slot(result, *table.selector_slot);
    result = reinterpret_cast<const void* (*)(int64_t)>(select)(table.version);
  }
  if (result == nullptr) {
    throw InputError("{}: {} gives no function table of version {}", path, table.entry,
                     table.version);
  }
  return result;
}

void* open_library(const std::string& path, bool allows_unresolved) {
  return open_with(path, allows_unresolved ? RTLD_LAZY : RTLD_NOW);
}

void preload(const std::string& path) { open_with(path, RTLD_LAZY | RTLD_GLOBAL); }

Library::Library(const Api& api, const std::string& path) : entries_(api.functions.size()) {
  for (const std::string& needed : api.loading.preloads) preload(needed);
  void* library = open_library(path, api.has_imports);
  if (api.front_end != FrontEnd::Headers) return;
  const void* table = api.table ? open_table(*api.table, library, path) : nullptr;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Function& function = api.functions[i];
    if (!function.is_available || (function.is_helper && api.runtime.empty())) continue;
    void* definer = function.is_helper ? open_plugin(api, api.runtime, path) : library;
    entries_[i].address = function.table_slot ? read_slot(table, *function.table_slot)
                                              : dlsym(definer, function.name.c_str());
    if (entries_[i].address == nullptr && !api.may_lack_functions) {
      throw InputError("{}: has no function {}; scan it again", path, function.name);
    }
    if (function.is_callable())
      prepare(entries_[i].signature, function.params, function.result.type);
  }
  for (const int function : api.setup) {
    // Registers that it has no parameter for do no harm.
    const std::vector<int64_t> given = setup_arguments(api.functions[function]);
    std::array<int64_t, kMostSetupParams> all{};
    std::ranges::copy(given, all.begin());
    address<void(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t)>(function)(
        all[0], all[1], all[2], all[3], all[4], all[5]);
  }
  read_codes(api);
}

void Library::read_codes(const Api& api) {
  for (const CodeSet& set : api.code_sets) {
    std::vector<int64_t>& values = code_values_.emplace_back();
    for (const Code& code : set.codes) {
      values.push_back(code.getter == kNone ? code.value : address<int32_t()>(code.getter)());
    }
  }
}

ffi_type* Library::ffi_type_of(const Type& type) {
  switch (type.kind) {
    case Kind::Void:
      return &ffi_type_void;
    case Kind::Float:
      return type.size == sizeof(float) ? &ffi_type_float : &ffi_type_double;
    case Kind::Struct: {
      StructType& record = structs_.emplace_back();
      for (const Param& field : type.members)
        record.fields.push_back(ffi_type_of(passed_type(field)));
      record.fields.push_back(nullptr);
      record.type = {.type = FFI_TYPE_STRUCT, .elements = record.fields.data()};
      return &record.type;
    }
    default: {
      const std::array with_sign = {&ffi_type_sint8, &ffi_type_sint16, &ffi_type_sint32,
                                    &ffi_type_sint64};
      const std::array without = {&ffi_type_uint8, &ffi_type_uint16, &ffi_type_uint32,
                                  &ffi_type_uint64};
      return (type.is_signed ? with_sign : without).at(std::countr_zero(type.size));
    }
  }
}

void Library::prepare(Signature& signature, std::span<const Param> params, const Type& result) {
  for (const Param& param : params) signature.params.push_back(ffi_type_of(passed_type(param)));
  if (ffi_prep_cif(&signature.interface, FFI_DEFAULT_ABI, params.size(), ffi_type_of(result),
                   signature.params.data()) != FFI_OK) {
    throw std::logic_error("libffi refuses a signature");
  }
}

void Library::call(int function, void** arguments, void* result,
                   std::optional<uint8_t> stack_byte) {
  Entry& entry = entries_[function];
  if (!stack_byte)
    return ffi_call(&entry.signature.interface, FFI_FN(entry.address), result, arguments);
  StackFill fill{.function = entry.address, .bytes = *stack_byte * 0x0101010101010101U};
  ffi_call_go(&entry.signature.interface, fill_stack_and_jump, result, arguments, &fill);
}

ffi_cif* Library::callback_interface(const Type& callback) {
  const auto [entry, is_new] = callbacks_.try_emplace(&callback);
  if (is_new) {
    prepare(entry->second, std::span(callback.members).first(callback.members.size() - 1),
            callback.members.back().type);
  }
  return &entry->second.interface;
}

}  // namespace bindsan
