#include "harness/exec/error_channel.h"

#include <algorithm>
#include <cctype>

#include "harness/exec/results.h"
#include "harness/support/hash.h"

namespace bindsan {
namespace {

const char* message_of(Host& host, int64_t error) {
  const ErrorChannel& channel = host.api.errors;
  if (channel.message == kNone) return nullptr;
  return host.library.address<const char*(int64_t)>(channel.message)(error);
}

// `place` holds an error of that type, or what stands for success.
bool take(Host& host, const Type& type, const void* place, ErrorText& text) {
  const ErrorChannel& channel = host.api.errors;
  const int64_t error = load_integer(place, type);
  if (error == (type.kind == Kind::Int ? channel.success : 0)) return false;
  const bool is_string = type.kind == Kind::String;
  const char* message =
      is_string ? reinterpret_cast<char*>(load_pointer(place)) : message_of(host, error);
  if (message != nullptr) text.set(message);
  const bool failed = !is_string || !text.view().empty();
  // With a code, it is the message that the host may own.
  release_memory(host, channel.release,
                 type.kind == Kind::Int ? const_cast<char*>(message)
                                        : static_cast<void*>(load_pointer(place)));
  if (channel.clear != kNone) host.library.address<void()>(channel.clear)();
  return failed;
}

bool take_status(Host& host, void* status, ErrorText& text) {
  const ErrorChannel& channel = host.api.errors;
  const int64_t code = host.library.address<int64_t(void*)>(channel.code)(status);
  const bool failed =
      load_integer(&code, host.api.functions[channel.code].result.type) != channel.success;
  if (const char* message = failed ? message_of(host, reinterpret_cast<intptr_t>(status)) : nullptr)
    text.set(message);
  release_memory(host, channel.release, status);
  return failed;
}

bool poll(Host& host, ErrorText& text) {
  const int function = host.api.errors.poll;
  const int64_t error = host.library.address<int64_t()>(function)();
  return take(host, host.api.functions[function].result.type, &error, text);
}

// Another thread that has made no failing call must not see this thread's error.
void probe_other_thread(Host& host, int function, ErrorText& seen) {
  host.bystander.run([&] {
    if (function == host.api.errors.poll) {
      poll(host, seen);
    } else if (const char* message = message_of(host, 0)) {
      seen.set(message);
      release_memory(host, host.api.errors.release, const_cast<char*>(message));
    }
  });
}

void accuse_of_sharing(Host& host, int function) {
  host.accuse(
      kinds::kSharedErrorState, function,
      "gives one thread the error of another, so the finalizer thread can take or replace it");
}

// An error that the host neither owns nor clears stays, unless the next call clears it on entry.
bool is_stale(const Host& host, bool has_error, const ErrorText& text) {
  thread_local uint64_t previous = 0;
  const ErrorChannel& channel = host.api.errors;
  const uint64_t current = has_error ? hash_text(text.view()) : 0;
  return std::exchange(previous, current) == current && has_error && channel.clear == kNone &&
         channel.release.by == MemoryRelease::By::Nobody;
}

// For when the error may be that of an earlier call.
bool looks_successful(Host& host, int index, Record& arguments, const void* result) {
  const Function& function = host.api.functions[index];
  if (function.result.type.kind == Kind::Handle)
    return load_integer(result, function.result.type) != 0;
  const auto gives_memory = [](const Param& param) {
    return param.source == Source::Output || param.source == Source::Harness;
  };
  if (function.result.type.kind > Kind::Handle ||
      std::ranges::any_of(arguments.params(), gives_memory)) {
    host.run.is_leak_excused = true;
  }
  return function.releases != kNone && !host.is_misusing;
}

bool take_from(Host& host, const Type& type, const void* place, ErrorText& text) {
  const ErrorChannel& channel = host.api.errors;
  if (!take(host, type, place, text)) return false;
  if (host.probes_error_thread && channel.message != kNone && !channel.message_takes_error) {
    ErrorText seen;
    probe_other_thread(host, channel.message, seen);
    if (!seen.view().empty() && seen.view() == text.view())
      accuse_of_sharing(host, channel.message);
  }
  return true;
}

bool take_reported(Host& host, int function, Record& arguments, const void* result,
                   ErrorText& text) {
  const Param& returned = host.api.functions[function].result;
  if (returned.source == Source::Error) return take_from(host, returned.type, result, text);
  for (size_t i = 0; i < arguments.params().size(); ++i) {
    const Param& param = arguments.params()[i];
    if (param.source == Source::Error)
      return take_from(host, param.type, load_pointer(arguments[i].place), text);
    if (param.source == Source::Status)
      return take_status(host, load_pointer(arguments[i].place), text);
  }
  const int poll_function = host.api.errors.poll;
  if (poll_function == kNone) return false;
  if (host.probes_error_thread) {
    probe_other_thread(host, poll_function, text);
    if (!text.view().empty()) {
      accuse_of_sharing(host, poll_function);
      return true;
    }
  }
  const bool has_error = poll(host, text);
  return is_stale(host, has_error, text) ? !looks_successful(host, function, arguments, result)
                                         : has_error;
}

}  // namespace

uint64_t ErrorText::site() const {
  // Further on come shapes and type names, which would make one site look like many.
  constexpr size_t kLettersUsed = 32;
  std::array<char, kLettersUsed> letters{};
  size_t count = 0;
  for (const char c : view()) {
    if (count == letters.size() || c == '\n') break;
    if (std::isalpha(static_cast<unsigned char>(c)) != 0) letters[count++] = c;
  }
  return hash_text({letters.data(), count});
}

void make_status(Host& host, Record& arguments) {
  for (size_t i = 0; i < arguments.params().size(); ++i) {
    if (arguments.params()[i].source == Source::Status)
      store_pointer(arguments[i].place, host.library.address<void*()>(host.api.errors.make)());
  }
}

bool take_error(Host& host, int function, Record& arguments, const void* result, ErrorText& text) {
  const Function& called = host.api.functions[function];
  return take_reported(host, function, arguments, result, text) ||
         (called.failure && load_integer(result, called.result.type) == *called.failure);
}

}  // namespace bindsan
