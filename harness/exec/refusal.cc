#include "harness/exec/refusal.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "harness/exec/interception.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

thread_local RefusalTrap* innermost = nullptr;

// A bare integer, with no text to be had for it, may be any result.
bool reports_errors(const Api& api, const Function& function) {
  const auto is_error = [&](const Param& param) {
    if (param.source == Source::Status) return true;
    return param.source == Source::Error &&
           (param.type.kind != Kind::Int || api.errors.message != kNone);
  };
  return is_error(function.result) || std::ranges::any_of(function.params, is_error);
}

off_t printed_so_far() {
  constexpr off_t kMostKept = off_t{1} << 16;
  const off_t size = lseek(STDERR_FILENO, 0, SEEK_CUR);
  return size > kMostKept && ftruncate(STDERR_FILENO, 0) == 0 ? lseek(STDERR_FILENO, 0, SEEK_SET)
                                                              : size;
}

template <typename Signature>
Signature* real(const char* name) {
  return reinterpret_cast<Signature*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

RefusalTrap::RefusalTrap(const Api& api, const std::string& binding, int function)
    : api_(api),
      binding_(binding),
      function_(function),
      printed_before_(api.traps_refusals && !reports_errors(api, api.functions[function])
                          ? printed_so_far()
                          : -1),
      outer_(std::exchange(innermost, this)) {}

RefusalTrap::~RefusalTrap() { innermost = outer_; }

// A library may be in several files, but a runtime below it has a way of its own.
bool RefusalTrap::is_chosen_by(const Frame& caller) const {
  if (caller.module == binding_) return true;
  return api_.kernel_prefixes.empty() && !caller.module.empty() &&
         !mentions_any(caller.module,
                       {"/libstdc++", "/libc++", "/libgcc_s", "/libc.so", "/libgomp", "/libomp"});
}

bool RefusalTrap::is_sounding() {
  return innermost != nullptr && innermost->printed_before_ >= 0 &&
         lseek(STDERR_FILENO, 0, SEEK_CUR) > innermost->printed_before_;
}

void RefusalTrap::spring(void* return_address, const char* assertion) {
  RefusalTrap* trap = innermost;
  if (trap == nullptr || trap->printed_before_ < 0) return;
  {
    const Interception as_host({});
    std::array<char, 2048> printed{};
    std::ignore = pread(STDERR_FILENO, printed.data(), printed.size() - 1, trap->printed_before_);
    const std::string_view message = assertion != nullptr ? assertion : first_line(printed.data());
    const std::vector<Frame> caller = make_stack("", {&return_address, 1}).frames;
    // A C++ library that is linked statically says these when nobody has chosen anything.
    if (message.empty() || caller.empty() || !trap->is_chosen_by(caller.front()) ||
        mentions_any(printed.data(), {"terminate called", "pure virtual", "/include/c++/"})) {
      return;
    }
    std::array<void*, 32> frames{};
    trap->refusal_ = {
        .kind = kinds::kRefusal,
        .function = trap->function_,
        .summary = (assertion != nullptr ? "assertion fails: " : "") + std::string(message),
        .stacks = {make_stack("refused",
                              std::span(frames).first(backtrace(frames.data(), frames.size())))}};
  }
  _longjmp(trap->way_out_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
}

}  // namespace bindsan

// Named by label, since the C library's headers have their own declarations.
// NOLINTBEGIN(misc-use-internal-linkage)
void observed_exit(int status) asm("exit");
void observed_abort() asm("abort");
pid_t observed_fork() asm("fork");
[[gnu::weak]] pid_t sanitizers_fork() asm("__interceptor_fork");
void observed_assert(const char* condition, const char* file, unsigned line,
                     const char* function) asm("__assert_fail");
// NOLINTEND(misc-use-internal-linkage)

void observed_exit(int status) {
  bindsan::RefusalTrap::spring(__builtin_return_address(0), nullptr);
  bindsan::real<void(int)>("exit")(status);
}

// Between its message and its abort, a library may start a debugger to print its stack.
pid_t observed_fork() {
  if (bindsan::RefusalTrap::is_sounding()) {
    errno = EAGAIN;
    return -1;
  }
  return sanitizers_fork != nullptr ? sanitizers_fork() : bindsan::real<pid_t()>("fork")();
}

void observed_abort() {
  bindsan::RefusalTrap::spring(__builtin_return_address(0), nullptr);
  bindsan::real<void()>("abort")();
}

void observed_assert(const char* condition, const char* file, unsigned line, const char* function) {
  bindsan::RefusalTrap::spring(__builtin_return_address(0), condition);
  bindsan::real<decltype(observed_assert)>("__assert_fail")(condition, file, line, function);
}
