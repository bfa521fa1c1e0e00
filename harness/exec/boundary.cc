#include "harness/exec/boundary.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "harness/api/call_plan.h"
#include "harness/api/raw_values.h"
#include "harness/exec/aftermath.h"
#include "harness/exec/sanitizer.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr size_t kIntegers = 6;
constexpr size_t kReals = 8;
constexpr size_t kStackWords = 40;
constexpr int kMostCollections = 8;  // In one call of the wrapper.

// Only the thread of the program is ever inside a call of the wrapper.
thread_local bool is_in_wrapper = false;
// Calls of the library that are under way on this thread. It may call its own table.
thread_local int depth = 0;

template <typename T>
T* pointer_at(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

bool gives_handle(const Param& param) {
  return param.source == Source::Output && param.type.kind == Kind::Pointer &&
         param.type.element().kind == Kind::Handle;
}

// Of each parameter, in words from the first register. None if a struct makes that hard to say.
std::optional<std::vector<size_t>> offsets_of(const Function& function) {
  if (function.result.type.kind == Kind::Struct) return std::nullopt;
  std::vector<size_t> offsets;
  size_t integers = 0;
  size_t reals = 0;
  size_t stacked = 0;
  for (const Param& param : function.params) {
    if (param.type.kind == Kind::Struct || stacked == kStackWords) return std::nullopt;
    if (param.type.kind == Kind::Float ? reals == kReals : integers == kIntegers) {
      offsets.push_back(kIntegers + kReals + stacked++);
    } else {
      offsets.push_back(param.type.kind == Kind::Float ? kIntegers + reals++ : integers++);
    }
  }
  return offsets;
}

}  // namespace

uint64_t Boundary::Hook::word(const Arguments& arguments, int param) const {
  return reinterpret_cast<uint64_t>(
      load_pointer(reinterpret_cast<const uint64_t*>(&arguments) + offsets[param]));
}

Boundary::Boundary(Host& host, void* library, std::function<void()> collect)
    : host_(host), native_(host.api.native.get()), library_(library), collect_(std::move(collect)) {
  static_assert(sizeof(Arguments) == (kIntegers + kReals + kStackWords) * sizeof(uint64_t));
  static std::array<ffi_type*, kStackWords + 1> words;
  static std::array<ffi_type*, 3> registers = {&ffi_type_uint64, &ffi_type_double};
  static ffi_type stack{.type = FFI_TYPE_STRUCT, .elements = words.data()};
  static ffi_type returned{.type = FFI_TYPE_STRUCT, .elements = registers.data()};
  static std::array<ffi_type*, kIntegers + kReals + 1> params;
  std::fill_n(words.begin(), kStackWords, &ffi_type_uint64);
  *std::fill_n(std::fill_n(params.begin(), kIntegers, &ffi_type_uint64), kReals, &ffi_type_double) =
      &stack;
  ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, params.size(), &returned, params.data());
  if (native_ == nullptr) return;

  // All now, since forks would share the memory of closures that are made later.
  for (const Function& function : native_->functions) {
    if (void* address = function.table_slot ? nullptr : dlsym(library, function.name.c_str()))
      entries_[&function] = hooked(function, address);
  }
  if (native_->table) hook_table();
}

void* Boundary::hooked(const Function& function, void* address) {
  const bool is_poll = &function - native_->functions.data() == native_->errors.poll;
  std::optional<std::vector<size_t>> offsets = offsets_of(function);
  if (!offsets || !(function.is_callable() || is_poll)) return address;
  Hook& hook = hooks_.emplace_back(
      Hook{.boundary = this,
           .function = &function,
           .address = address,
           .may_collect =
               !is_poll && function.releases == kNone &&
               std::ranges::count(host_.api.loading.assembly.fast_imports, function.name) == 0,
           .offsets = std::move(*offsets)});
  auto* closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &hook.entry));
  if (closure == nullptr) throw std::bad_alloc();
  ffi_prep_closure_loc(closure, &interface_, enter, &hook, hook.entry);
  return hook.entry;
}

void Boundary::hook_table() {
  constexpr uint64_t kPage = 4096;
  const auto table =
      reinterpret_cast<uint64_t>(open_table(*native_->table, library_, host_.binding));
  for (const Function& function : native_->functions) {
    if (!function.table_slot) continue;
    const uint64_t slot = table + *function.table_slot;
    check_system_call(
        mprotect(pointer_at<void>(slot / kPage * kPage), kPage, PROT_READ | PROT_WRITE),
        "mprotect");
    void*& address = *pointer_at<void*>(slot);
    if (address != nullptr) address = hooked(function, address);
  }
}

void* Boundary::resolve(const char* name) {
  const int index = native_ != nullptr ? native_->find_function(name) : kNone;
  const auto entry = index == kNone ? entries_.end() : entries_.find(&native_->functions[index]);
  return entry != entries_.end() ? entry->second : dlsym(library_, name);
}

void Boundary::enter(ffi_cif* /*interface*/, void* result, void** arguments, void* hook) {
  Arguments all;
  for (size_t i = 0; i < kIntegers; ++i) all.integers[i] = *static_cast<uint64_t*>(arguments[i]);
  for (size_t i = 0; i < kReals; ++i)
    all.reals[i] = *static_cast<double*>(arguments[kIntegers + i]);
  // Word by word, since the sanitizer would object to a copy of what lies beyond the arguments.
  const volatile uint64_t* stack = static_cast<uint64_t*>(arguments[kIntegers + kReals]);
  for (size_t i = 0; i < kStackWords; ++i) all.stack.words[i] = stack[i];
  const Hook& called = *static_cast<Hook*>(hook);
  *static_cast<Returned*>(result) = called.boundary->call(called, all);
}

std::vector<Boundary::Use> Boundary::uses_in(const Hook& hook, const Arguments& arguments) {
  constexpr int64_t kMostItems = 64;
  std::vector<Use> uses;
  const std::vector<Param>& params = hook.function->params;
  for (int i = 0; i < std::ssize(params); ++i) {
    const Type& type = params[i].type;
    const uint64_t word = hook.word(arguments, i);
    if (params[i].source != Source::Program || word == 0) continue;
    if (type.kind == Kind::Handle) uses.push_back({word, &params[i], &type});
    if (type.kind != Kind::Array || type.element().kind != Kind::Handle || !is_counted(type))
      continue;
    const auto count = static_cast<int32_t>(hook.word(arguments, type.length.param));
    for (int64_t item = 0; item < count && count <= kMostItems; ++item) {
      if (const uint64_t handle = pointer_at<uint64_t>(word)[item]; handle != 0)
        uses.push_back({handle, &params[i], &type.element()});
    }
  }
  return uses;
}

// What a finalizer does, or the end of a program, is laid on the call that made the handle.
Fault* Boundary::accuse(const char* kind, const Handle* handle, const std::string& summary) {
  const bool is_of_maker = !is_in_wrapper && handle != nullptr;
  const int function = is_of_maker ? handle->maker : host_.position.function.load();
  if (host_.run.fault || function == kNone) return nullptr;
  return &host_.accuse(kind, function, "{}{}",
                       is_of_maker ? "gives an object that, in the end, " : "", summary);
}

bool Boundary::admits(const Function& function, const Use& use) {
  const std::string& wanted = native_->handles[use.type->handle].name;
  if (native_->handles[use.type->handle].is_shared) return true;
  const auto user = std::ranges::find(in_use_, use.handle, &Use::handle);
  if (function.releases != kNone && !is_in_wrapper && user != in_use_.end()) {
    if (Fault* fault = accuse(kinds::kReleaseDuringCall, nullptr,
                              fmt::format("does not keep the owner of a {} alive, so the finalizer "
                                          "releases it while {} has it as '{}'",
                                          wanted, collecting_in_->name, user->param->name)))
      fault->detail = wanted;
    return false;
  }
  const auto known = handles_.find(use.handle);
  if (known == handles_.end()) return true;
  const Handle& handle = known->second;
  const bool is_free = handle.releaser != nullptr && sanitizer::is_freed(use.handle);
  const bool is_other = handle.releaser == nullptr && handle.type != use.type->handle;
  if (!is_free && !is_other) return true;
  const std::string& type = native_->handles[handle.type].name;
  const char* stale = function.releases != kNone ? kinds::kDoubleRelease : kinds::kUseAfterRelease;
  if (Fault* fault = accuse(
          is_free ? stale : kinds::kWrongHandleType, &handle,
          fmt::format("passes {} a {} {}", function.name, type,
                      is_free ? "that " + handle.releaser->name + " has released already"
                              : fmt::format("as '{}', which is a {}", use.param->name, wanted))))
    fault->detail = function.name;
  return false;
}

void Boundary::note_made(const Type& type, uint64_t handle) {
  const auto known = handles_.find(handle);
  // One value with two types, as a cast gives, is no longer known to have either.
  const bool is_cast = known != handles_.end() && known->second.releaser == nullptr &&
                       known->second.type != type.handle;
  if (type.ownership == Ownership::Borrowed || is_cast || host_.position.function == kNone) {
    handles_.erase(handle);
  } else if (handle != 0) {
    handles_[handle] = {.type = type.handle, .maker = host_.position.function};
  }
}

void Boundary::note_given_up(const Function& function, const Use& use) {
  const auto known = handles_.find(use.handle);
  if (use.type->ownership != Ownership::Owned || known == handles_.end()) return;
  if (function.releases == kNone) {
    handles_.erase(known);
  } else {
    known->second.releaser = &function;
  }
}

Boundary::Returned Boundary::pass_on(const Hook& hook, const Arguments& arguments) {
  using Any = Returned(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, double, double,
                       double, double, double, double, double, double, Arguments::Stack);
  const auto& [n, x, stack] = arguments;
  const auto make_call = [&] {
    return reinterpret_cast<Any*>(hook.address)(n[0], n[1], n[2], n[3], n[4], n[5], x[0], x[1],
                                                x[2], x[3], x[4], x[5], x[6], x[7], stack);
  };
  const Interception* interception = Interception::current();
  if (depth > 1 || !is_in_wrapper) return make_call();
  try {
    return make_call();
  } catch (const Interception::Boundary&) {  // NOLINT(bugprone-empty-catch): it is never thrown.
  } catch (...) {                            // NOLINT(bugprone-empty-catch): it is told below.
  }
  const Interception as_host({});
  if (host_.run.fault) return {};
  accuse_of_escape(host_, host_.position.function, *interception, interception->thrown_message());
  // The export is what lacks the handler, whichever method has called it.
  if (Fault& fault = *host_.run.fault; fault.handlers.empty()) {
    fault.detail = hook.function->name;
    fault.summary = fmt::format("in {}, {}", fault.detail, fault.summary);
  }
  return {};
}

Boundary::Returned Boundary::call(const Hook& hook, const Arguments& arguments) {
  const Function& function = *hook.function;
  std::vector<Use> uses;
  std::vector<std::pair<int, uint64_t>> outputs;  // With what each held before.
  {
    const Interception as_host({});
    uses = uses_in(hook, arguments);
    for (int i = 0; i < std::ssize(function.params); ++i) {
      if (gives_handle(function.params[i]) && hook.word(arguments, i) != 0)
        outputs.emplace_back(i, *pointer_at<uint64_t>(hook.word(arguments, i)));
    }
    std::unique_lock lock(mutex_);
    if (depth == 0 && !std::ranges::all_of(uses, [&](const Use& u) { return admits(function, u); }))
      return {};
    if (depth == 0 && is_in_wrapper && hook.may_collect && collections_left_-- > 0) {
      collecting_in_ = &function;
      in_use_ = uses;
      lock.unlock();
      collect_();
      lock.lock();
      in_use_.clear();
    }
    for (const Use& use : uses) note_given_up(function, use);
  }

  ++depth;
  const Returned returned = pass_on(hook, arguments);
  --depth;

  const Interception as_host({});
  const std::scoped_lock lock(mutex_);
  if (function.result.type.kind == Kind::Handle) note_made(function.result.type, returned.integer);
  for (const auto& [param, before] : outputs) {
    if (const uint64_t after = *pointer_at<uint64_t>(hook.word(arguments, param)); after != before)
      note_made(function.params[param].type.element(), after);
  }
  if (!is_in_wrapper || native_->errors.poll == kNone) return returned;
  if (&function == &native_->functions[native_->errors.poll]) {
    unpolled_ = nullptr;
    latest_error_ = error_in(returned.integer);
  } else if (function.releases == kNone || unpolled_ == nullptr) {
    unpolled_ = &function;
  }
  return returned;
}

// Zero for none, and otherwise the same for the same error.
uint64_t Boundary::error_in(uint64_t polled) const {
  const Type& type = native_->functions[native_->errors.poll].result.type;
  if (type.kind == Kind::Int) return load_integer(&polled, type) - native_->errors.success;
  if (type.kind != Kind::String || polled == 0) return polled;
  return *pointer_at<char>(polled) == '\0' ? 0 : hash_text(pointer_at<char>(polled));
}

void Boundary::begin_call(bool collects) {
  is_in_wrapper = true;
  collections_left_ = collects ? kMostCollections : 0;
}

void Boundary::end_call(bool has_returned) {
  const Function* called = std::exchange(unpolled_, nullptr);
  is_in_wrapper = false;
  if (called == nullptr) return;
  const ErrorChannel& errors = native_->errors;
  const auto service = [&](int function, uint64_t argument) {
    void* address = dlsym(library_, native_->functions[function].name.c_str());
    return address == nullptr ? 0 : reinterpret_cast<uint64_t (*)(uint64_t)>(address)(argument);
  };
  const uint64_t polled = service(errors.poll, 0);
  const uint64_t error = error_in(polled);
  // An error that the host neither owns nor clears may be that of an earlier call.
  const bool is_stale = std::exchange(latest_error_, error) == error && errors.clear == kNone &&
                        errors.release.by == MemoryRelease::By::Nobody;
  if (error == 0) return;
  const Kind kind = native_->functions[errors.poll].result.type.kind;
  if (has_returned && !is_stale) {
    accuse(kinds::kUncheckedError, nullptr,
           fmt::format("returns as if it had worked, and never asks for the error of {}{}{}",
                       called->name, kind == Kind::String ? ": " : "",
                       kind == Kind::String ? first_line(pointer_at<char>(polled)) : ""));
  }
  if (kind != Kind::Int && errors.release.by == MemoryRelease::By::Free)
    std::free(pointer_at<void>(polled));
  if (kind != Kind::Int && errors.release.by == MemoryRelease::By::Function)
    service(errors.release.function, polled);
  if (errors.clear != kNone) service(errors.clear, 0);
}

void Boundary::forget_handles() {
  const std::scoped_lock lock(mutex_);
  handles_.clear();
}

}  // namespace bindsan
