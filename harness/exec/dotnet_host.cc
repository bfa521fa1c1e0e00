#include "harness/exec/dotnet_host.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>

#include "harness/exec/aftermath.h"
#include "harness/exec/boundary.h"
#include "harness/exec/dotnet_runtime.h"
#include "harness/exec/fresh_memory.h"
#include "harness/exec/sanitizer.h"
#include "harness/program/file_value.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// These two are as in runtime/dotnet.
struct Services {
  void* (*find_library)(const char* name);
  void* (*allocate_array)(int64_t bytes, int64_t param);
  int64_t (*is_native)(const void* address);
  void (*read)(const std::byte* address, int64_t bytes);
};

struct Answer {
  int64_t items = 0;
  int64_t size = 0;
  std::array<char, 300> text;

  std::string_view view() const { return {text.data(), static_cast<size_t>(size)}; }
};

constexpr size_t kArrayHeader = 24;

int64_t is_native(const void* address) {
  const auto number = reinterpret_cast<uintptr_t>(address);
  return Runtime::storage().spans(number) || sanitizer::is_on_heap(number) ? 1 : 0;
}

// Through a function that the sanitizer checks.
void read_span(const std::byte* address, int64_t bytes) {
  std::array<std::byte, 4096> copy;
  static void* (*const volatile checked_copy)(void*, const void*, size_t) = std::memcpy;
  for (int64_t done = 0; done < bytes; done += copy.size())
    checked_copy(copy.data(), address + done, std::min<size_t>(copy.size(), bytes - done));
}

}  // namespace

class DotnetHost::State {
 public:
  explicit State(Host& host) : host_(host) {
    const Services services{
        .find_library = [](const char* name) { return current->find_library(name); },
        .allocate_array = [](int64_t bytes,
                             int64_t param) { return current->allocate_array(bytes, param); },
        .is_native = is_native,
        .read = read_span};
    sanitizer::record_heap_stacks(false);  // The compiler allocates much. Each task sets it anew.
    Answer answer;
    if (runtime_.entry<int(const char*, const Services*, Answer*)>("Load")(
            assembly_.path.c_str(), &services, &answer) != static_cast<int>(Outcome::Ok))
      throw InputError("{}: cannot be loaded: {}", assembly_.path, answer.view());
    find_members();
    words_.reserve(size_t{1} << 12);  // Growing would look like a leak.
    arrays_.reserve(2 * kMostArrays);
  }

  void start_program(bool collects) {
    collects_ = collects;
    host_.run.is_leak_excused = !collects;
    if (collects && programs_since_collection_ > 0) collect_leftovers();
  }

  CallRecord perform(const Call& call, CallTrace* trace, ErrorText& error) {
    const Function& function = host_.api.functions[call.function];
    CallRecord record{.function = call.function};
    if (call.misuse || (function.builtin == Builtin::None && members_[call.function] < 0))
      return record;
    const int answerable = host_.position.function = answerable_for(host_, call);
    host_.position.calls_started.store(host_.position.calls_started + 1, std::memory_order_relaxed);
    const Interception as_host({});  // A crash from here on is of no background thread.
    Answer answer;
    if (function.builtin == Builtin::Read) {
      record.outcome = static_cast<Outcome>(read_span_(call.args.front().variable()));
    } else if (function.builtin == Builtin::Drop) {
      words_.clear();
      write_later_variables();
      drop_all_but_(words_.data() + 1, words_.front());
      collect_(0);
      record.outcome = Outcome::Ok;
    } else {
      record.outcome = call_member(call, trace, answer);
    }
    check_process(host_, answerable);
    // An object that is not disposed of needs no finalizer.
    if (function.builtin == Builtin::Drop || call.on_finalizer) host_.run.is_leak_excused = true;
    if (record.outcome == Outcome::Error) error.set(answer.view());
    if (record.outcome == Outcome::Ok) note_lasting_change(call);
    record.listed_handles = answer.items;
    if (trace != nullptr) {
      trace->outcome = record.outcome;
      trace->error = first_line(error.view());
      if (record.outcome == Outcome::Ok) trace->data += answer.view();
    }
    return record;
  }

  void end_program() {
    constexpr int kMostPrograms = 128;
    constexpr size_t kMostTensors = 256;
    Position& position = host_.position;
    const Interception as_host({});  // A crash here is of no background thread.
    dispose_all_(&position.function);
    position.function = kNone;
    ++programs_since_collection_;
    if (collects_) {
      position.function = latest_member_;
      collect_leftovers();
      position.function = kNone;
    } else if (programs_since_collection_ >= kMostPrograms || arrays_.size() > kMostArrays ||
               Runtime::storage().blocks_in_use() > kMostTensors) {
      collect_leftovers();
    }
  }

  bool explain(uintptr_t address, Fault& fault) const {
    const std::optional<GuardedPool::Block> block = array_pool_.find(address);
    if (!block) return false;
    const auto array = std::ranges::find(arrays_, block->bytes.data(), &Array::block);
    if (array == arrays_.end()) return false;
    const std::span<std::byte> elements = block->bytes.subspan(kArrayHeader);
    fault.kind = kinds::kBufferOverflow;
    fault.memory = Memory::Argument;
    fault.detail = host_.api.functions[array->function].params[array->param].name;
    fault.summary =
        fmt::format("accesses byte {} of the {} bytes of argument '{}'{}",
                    static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(elements.data())),
                    elements.size(), fault.detail,
                    array->function == fault.function
                        ? ""
                        : " of " + host_.api.functions[array->function].public_name());
    return true;
  }

  const DotnetRuntime& runtime() const { return runtime_; }

 private:
  static constexpr size_t kMostArrays = 512;

  struct Array {
    std::byte* block;
    int function;
    int param;
  };

  static const void* resolve_import(const char* library, const char* function) {
    const Interception as_host({});
    if (current->library_named(library) != nullptr) return current->boundary_.resolve(function);
    // The C library's own `free` must not get what the sanitizer's `malloc` has given.
    const std::string_view name = library;
    const bool is_libc = name == "c" || name == "libc" || name.starts_with("libc.so");
    return is_libc ? dlsym(RTLD_DEFAULT, function) : nullptr;
  }

  void* library_named(const char* name) const {
    return std::ranges::count(assembly_.libraries, name) > 0 ? library_ : nullptr;
  }

  // The wrapper may ask for the library's runtime too, and a second copy must not be loaded.
  void* find_library(const char* name) const {
    if (void* own = library_named(name)) return own;
    return dlopen(fmt::format("lib{}.so", name).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }

  void* allocate_array(int64_t bytes, int64_t param) {
    const Interception as_host({});
    std::byte* block = array_pool_.acquire(bytes);
    if (block != nullptr) arrays_.push_back({block, latest_member_, static_cast<int>(param)});
    return block;
  }

  // With few aims, compiling all would take longer than compiling those few in each fork.
  void find_members() {
    const std::vector<Function>& functions = host_.api.functions;
    const bool compiles_all =
        assembly_.compiles_ahead &&
        std::ranges::count_if(functions, &Function::is_aimed) * 10 > std::ssize(functions);
    auto* find = runtime_.entry<int64_t(const char*, int64_t)>("Find");
    for (const Function& function : functions) {
      const bool compiles = assembly_.compiles_ahead && function.is_callable() &&
                            (function.is_aimed || function.makes != Makes::Nothing);
      members_.push_back(find(function.managed.key.c_str(), compiles ? 1 : 0));
      if (members_.back() < 0 && function.is_callable() && function.builtin == Builtin::None &&
          !host_.api.may_lack_functions)
        throw InputError("{}: has no member {}; scan it again", assembly_.path, function.name);
    }
    runtime_.entry<void(int64_t)>("FinishLoading")(compiles_all ? 1 : 0);
  }

  // What a finalizer lets go of may have a finalizer too.
  void collect_leftovers() {
    const bool is_complete = collects_ && !host_.run.is_leak_excused;
    collect_(is_complete ? 1 : 0);
    if (is_complete) collect_(1);
    forget_();
    boundary_.forget_handles();
    for (const Array& array : arrays_) array_pool_.release(array.block);
    arrays_.clear();
    programs_since_collection_ = 0;
  }

  // Later programs would not start as this one has.
  void note_lasting_change(const Call& call) {
    const ManagedMember& member = host_.api.functions[call.function].managed;
    if (member.is_global) host_.spoiler = call.function;
    if (!member.is_dispose) return;
    for (const Call& maker : host_.program->calls) {
      if (host_.api.functions[maker.function].managed.gives_shared &&
          std::ranges::count(maker.results, call.args.front().variable()) > 0)
        host_.spoiler = maker.function;
    }
  }

  void write_text(std::string_view text) {
    words_.insert(words_.end(), {static_cast<int64_t>(Value::Tag::Text),
                                 reinterpret_cast<intptr_t>(text.data()), std::ssize(text)});
  }

  void write_value(const Type& type, const Value& value) {
    if (value.tag == Value::Tag::Text) return write_text(value.text);
    if (value.tag == Value::Tag::File) {
      std::string& bytes = file_texts_.emplace_back(file_bytes(host_.api, value));
      if (type.kind == Kind::File)
        bytes = host_.files.path_of_copy(file_name(host_.api, value), bytes);
      return write_text(bytes);
    }
    if (!value.is_null() && type.kind == Kind::File)
      return write_text(host_.files.path(value.integer));
    if (!value.is_null() && type.kind == Kind::FileContent)
      return write_text(host_.files.content(value.integer));
    words_.push_back(static_cast<int64_t>(value.tag));
    if (value.is_null()) return;
    if (value.tag == Value::Tag::Float) return words_.push_back(std::bit_cast<int64_t>(value.real));
    if (type.kind == Kind::Code)
      return words_.push_back(host_.api.code_sets[type.codes].codes[value.integer].value);
    if (value.tag != Value::Tag::List) return words_.push_back(value.integer);
    words_.push_back(std::ssize(value.items));
    for (size_t i = 0; i < value.items.size(); ++i) {
      write_value((type.kind == Kind::Struct ? type.members[i] : type.members.back()).type,
                  value.items[i]);
    }
  }

  // Their count, and then each.
  void write_later_variables() {
    const size_t count = words_.size();
    words_.push_back(0);
    for (const Call& later : std::span(host_.program->calls).subspan(host_.position.call + 1)) {
      for (const int variable : variables_of(host_.api, later)) words_.push_back(variable);
    }
    words_[count] = static_cast<int64_t>(words_.size() - count - 1);
  }

  Outcome call_member(const Call& call, CallTrace* trace, Answer& answer) {
    const Function& function = host_.api.functions[latest_member_ = call.function];
    words_.assign({members_[call.function], call.function, trace != nullptr ? 1 : 0,
                   std::ssize(call.results)});
    words_.insert(words_.end(), call.results.begin(), call.results.end());
    for (size_t i = 0; i < call.args.size(); ++i) {
      if (function.params[i].source == Source::Program)
        write_value(function.params[i].type, call.args[i]);
    }
    words_.push_back(call.on_finalizer ? 1 : 0);
    if (call.on_finalizer) write_later_variables();

    const bool describes =
        trace != nullptr && host_.compares_results &&
        std::ranges::count(host_.api.handles, call.function, &HandleType::read) > 0;
    if (describes) host_.runtime.describe_next_tensor();
    FreshMemory::prepare_for(function);
    boundary_.begin_call(call.on_finalizer);
    const Outcome outcome = [&] {
      const Interception interception(
          {.records_throw_stack = host_.is_diagnosing, .call = host_.position.call});
      return static_cast<Outcome>(call_(words_.data(), &answer));
    }();
    file_texts_.clear();
    if (describes) trace->data = host_.runtime.take_description();
    boundary_.end_call(outcome == Outcome::Ok);
    if (call.on_finalizer) collect_(0);
    // It has only seemed to work, so the search must still look for arguments that do.
    const bool has_failed = host_.run.fault && host_.run.fault->kind == kinds::kUncheckedError;
    return has_failed ? Outcome::Error : outcome;
  }

  static inline State* current = nullptr;

  Host& host_;
  const Assembly& assembly_ = (current = this)->host_.api.loading.assembly;
  void* library_ = open_library(host_.binding, host_.api.has_imports);
  Boundary boundary_{host_, library_, [this] { collect_during_call_(); }};
  DotnetRuntime runtime_{assembly_, resolve_import};
  int (*call_)(const int64_t*, Answer*) = runtime_.entry<int(const int64_t*, Answer*)>("Call");
  int (*read_span_)(int64_t) = runtime_.entry<int(int64_t)>("ReadSpan");
  void (*drop_all_but_)(const int64_t*,
                        int64_t) = runtime_.entry<void(const int64_t*, int64_t)>("DropAllBut");
  void (*dispose_all_)(void*) = runtime_.entry<void(void*)>("DisposeAll");
  void (*collect_)(int64_t is_complete) = runtime_.entry<void(int64_t)>("Collect");
  void (*collect_during_call_)() = runtime_.entry<void()>("CollectDuringCall");
  void (*forget_)() = runtime_.entry<void()>("Forget");

  std::vector<int64_t> members_;       // The runner's number for each function.
  std::vector<int64_t> words_;         // The request for the running call.
  std::list<std::string> file_texts_;  // That it points to.
  GuardedPool array_pool_;
  // The wrapper may keep them for as long as any of their program's objects lives.
  std::vector<Array> arrays_;
  int latest_member_ = kNone;
  int programs_since_collection_ = 0;
  bool collects_ = false;
};

DotnetHost::DotnetHost(Host& host) : state_(std::make_unique<State>(host)) {}

DotnetHost::~DotnetHost() = default;

void DotnetHost::start_program(bool collects) { state_->start_program(collects); }

CallRecord DotnetHost::perform(const Call& call, CallTrace* trace, ErrorText& error) {
  return state_->perform(call, trace, error);
}

void DotnetHost::end_program() { state_->end_program(); }

bool DotnetHost::explain(uintptr_t address, Fault& fault) const {
  return state_->explain(address, fault);
}

size_t DotnetHost::own_threads() const { return state_->runtime().threads(); }

void DotnetHost::run_on_finalizer_thread(void (*work)()) {
  state_->runtime().entry<void(void (*)())>("RunOnFinalizerThread")(work);
}

}  // namespace bindsan
