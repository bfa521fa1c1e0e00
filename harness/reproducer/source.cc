#include "harness/reproducer/source.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/api/helpers.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

struct HelperText {
  const char* includes;  // Between commas.
  const char* code;
};

const HelperText& text_of(Helper helper) {
  static const std::map<Helper, HelperText> texts = {
      {Helper::Expect, {"cstdio,cstdlib", R"(void expect(bool condition, const char* otherwise) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::_Exit(1);
}
)"}},
      {Helper::Lend,
       {"initializer_list,sys/mman.h",
        R"(// An array that ends at a guard page, so that an overrun shows even in code without a sanitizer.
// The values repeat to fill it.
template <typename T>
T* lend(std::initializer_list<T> values, size_t count) {
  const size_t size = (count * sizeof(T) / 4096 + 1) * 4096;
  auto* pages = static_cast<char*>(mmap(nullptr, size + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + size, 4096, PROT_NONE);
  T* array = reinterpret_cast<T*>(pages + size) - count;
  for (size_t i = 0; i < count && values.size() > 0; ++i) array[i] = values.begin()[i % values.size()];
  return array;
}
)"}},
      {Helper::Revoke, {"sys/mman.h", R"(// The host is free to reuse this memory now.
void take_back(const void* array) {
  mprotect(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(array) / 4096 * 4096), 4096, PROT_NONE);
}
)"}},
      {Helper::Read, {"", R"(void read_all(const void* bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) (void)static_cast<const volatile char*>(bytes)[i];
}
)"}},
      {Helper::SampleFile,
       {"filesystem,fstream,string,string_view,unistd.h",
        R"(// A temporary file. With no content, it does not exist yet.
struct File {
  explicit File(const char* name) : path(std::filesystem::temp_directory_path() / (std::to_string(getpid()) + name)) {}
  File(const char* name, std::string_view content) : File(name) { std::ofstream(path, std::ios::binary) << content; }
  ~File() { std::filesystem::remove_all(path); }
  std::string path;
};
)"}},
      {Helper::StoredFile,
       {"cstdio,filesystem,fstream,iterator,string",
        R"(// A file that is too large to stand here. It lies in files/, beside this file's folder.
std::string stored_file(const char* name) {
  std::ifstream file(std::filesystem::absolute(__FILE__).parent_path() / "../files" / name, std::ios::binary);
  if (!file) std::perror(name), std::exit(2);
  return {std::istreambuf_iterator<char>(file), {}};
}
)"}},
      {Helper::FailingAllocation,
       {"cerrno,new,utility", R"(// When this counts down to zero, that allocation fails.
thread_local int allocations_left = 0;
bool runs_out_of_memory() { return allocations_left > 0 && --allocations_left == 0; }

// What the host allocates inside a callback does not count.
struct HostAllocates {
  ~HostAllocates() { allocations_left = saved; }
  int saved = std::exchange(allocations_left, 0);
};

void* operator new(size_t size) {
  if (void* memory = runs_out_of_memory() ? nullptr : operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void* operator new[](size_t size) {
  if (void* memory = runs_out_of_memory() ? nullptr : operator new[](size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
// Where tensors get their data.
extern "C" int __interceptor_posix_memalign(void**, size_t, size_t);
extern "C" int posix_memalign(void** memory, size_t alignment, size_t size) {
  return runs_out_of_memory() ? ENOMEM : __interceptor_posix_memalign(memory, alignment, size);
}
)"}},
      {Helper::GuardedStorage,
       {"cerrno,sanitizer/allocator_interface.h",
        R"(// A prebuilt runtime has no sanitizer, so the data of each tensor ends at a guard page instead.
extern "C" int posix_memalign(void** memory, size_t alignment, size_t size) {
  if (size > 16 << 20) return ENOMEM;
  *memory = lend<char>({}, (size + alignment - 1) / alignment * alignment);
  return 0;
}
extern "C" void __interceptor_free(void*);
extern "C" void free(void* memory) {
  if (memory != nullptr && __sanitizer_get_ownership(memory)) __interceptor_free(memory);
}
)"}},
      {Helper::Gpu,
       {"cstdio,dlfcn.h",
        R"(// Without a GPU the calls would fail, and so seem to be fixed.
void require_gpu() {
  setenv("PYTORCH_NO_CUDA_MEMORY_CACHING", "1", 1);
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver && reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) == 0) return;
  std::fputs("this needs a GPU, and a binding that is built with CUDA\n", stderr);
  std::_Exit(2);
}
)"}},
      {Helper::ComputeSanitizer, {"filesystem,unistd.h", R"(void run_under_compute_sanitizer() {
  if (getenv("IS_UNDER_COMPUTE_SANITIZER")) return;
  setenv("IS_UNDER_COMPUTE_SANITIZER", "1", 1);
  execlp("compute-sanitizer", "compute-sanitizer", "--error-exitcode=1", "--report-api-errors=no", "--print-limit=1",
         std::filesystem::read_symlink("/proc/self/exe").c_str(), nullptr);
  std::perror("compute-sanitizer");
  std::_Exit(2);
}
)"}},
      {Helper::DeviceBlocks, {"dlfcn.h", R"(size_t device_blocks = 0;
bool has_allocated = false;
extern "C" int cudaMalloc(void** block, size_t size) {
  const int error = reinterpret_cast<decltype(&cudaMalloc)>(dlsym(RTLD_NEXT, "cudaMalloc"))(block, size);
  has_allocated = true;
  if (error == 0 && size > 0) ++device_blocks;
  return error;
}
extern "C" int cudaFree(void* block) {
  if (block != nullptr) --device_blocks;
  return reinterpret_cast<decltype(&cudaFree)>(dlsym(RTLD_NEXT, "cudaFree"))(block);
}
)"}},
      {Helper::HeapBytes, {"", "extern \"C\" size_t __sanitizer_get_current_allocated_bytes();\n"}},
      {Helper::Error, {"cstdlib", ""}}};
  return texts.at(helper);
}

const Param* error_param(const Api& api) {
  for (const Function& function : api.functions) {
    if (function.result.source == Source::Error) return &function.result;
    const auto found = std::ranges::find(function.params, Source::Error, &Param::source);
    if (found != function.params.end()) return &*found;
  }
  return nullptr;
}

std::string helper_source(const std::string& runtime) {
  const std::string both =
      read_file(helpers_file(runtime, ".h")) + read_file(helpers_file(runtime, ".cc"));
  std::string text;
  for (const std::string_view line : split(both, '\n')) {
    if (!line.starts_with("#pragma once") && !line.starts_with("#include \""))
      (text += line) += '\n';
  }
  return text;
}

}  // namespace

ReproducerSource::ReproducerSource(const Api& model, const ReproducerSetting& where,
                                   const Observation& bug)
    : api(model), setting(where), finding(bug) {
  for (const char* taken :
       {"api", "expect", "lend", "failed", "main", "size_t", "new", "class", "this", "template",
        "delete", "operator", "private", "public", "namespace"}) {
    names_[taken] = 1;
  }
}

void ReproducerSource::open(const std::string& statement) {
  const size_t start = body_.size();
  line("{} {{", statement);
  open_blocks_.emplace_back(start, body_.size());
  indent_ += "  ";
}

void ReproducerSource::close(const std::string& otherwise) {
  const auto [start, lines] = open_blocks_.back();
  open_blocks_.pop_back();
  indent_.resize(indent_.size() - 2);
  const std::string inner = body_.substr(lines);
  if (inner.empty()) {
    body_.resize(start);
    if (!otherwise.empty()) line("{};", otherwise);
  } else if (std::ranges::count(inner, '\n') == 1) {
    body_.replace(lines - 2, std::string::npos, std::string(trim(inner)) + "\n");
  } else {
    line("}}");
  }
}

void ReproducerSource::blank_line() {
  if (!body_.empty() && !body_.ends_with("\n\n")) body_ += '\n';
}

std::string ReproducerSource::name_for(std::string_view wish) {
  const int count = ++names_[std::string(wish)];
  return count == 1 ? std::string(wish) : name_for(fmt::format("{}_{}", wish, count));
}

void ReproducerSource::use(Helper helper) {
  if (helper == Helper::GuardedStorage) helpers_.insert(Helper::Lend);
  helpers_.insert(helper);
}

std::string ReproducerSource::callee(int function) {
  functions_.insert(function);
  return (api.functions[function].table_slot ? "api->" : "") + api.functions[function].name;
}

std::string ReproducerSource::call_on(int function, const std::string& handle) {
  const Function& called = api.functions[function];
  if (called.params.size() == 1) return fmt::format("{}({})", callee(function), handle);
  std::string locals;
  std::string result;
  std::vector<std::string> arguments;
  for (const Param& param : called.params) {
    if (param.source == Source::Program) {
      arguments.emplace_back("handle");
    } else if (param.source == Source::Status) {
      locals += fmt::format(
          "  struct Status {{\n    decltype({0}()) object = {0}();\n    ~Status() {{ {1} }}\n  }} "
          "status;\n",
          callee(api.errors.make), release_statement(api.errors.release, "object"));
      arguments.emplace_back("status.object");
    } else if (param.source == Source::Output || param.source == Source::Error) {
      const Type& type = param.source == Source::Error ? param.type : param.type.element();
      locals += fmt::format("  {} {}[{}]{{}};\n", writable(type), param.name,
                            param.type.length.constant().value_or(1));
      arguments.push_back(param.name);
      if (param.source == Source::Output && result.empty()) result = param.name + "[0]";
    } else {
      arguments.emplace_back("{}");
    }
  }
  const std::string call = fmt::format("{}({})", callee(function), fmt::join(arguments, ", "));
  wrappers_[function] = fmt::format(
      "template <typename Handle>\nauto call_{}(Handle handle) {{\n{}{}  return {};\n}}\n",
      called.name, locals, result.empty() ? "" : "  (void)" + call + ";\n",
      result.empty() ? call : result);
  return fmt::format("call_{}({})", called.name, handle);
}

std::string ReproducerSource::release_statement(const MemoryRelease& how,
                                                const std::string& pointer,
                                                const std::string& allocator) {
  if (how.by == MemoryRelease::By::Free) return fmt::format("std::free((void*){});", pointer);
  if (how.by != MemoryRelease::By::Function) return "";
  return fmt::format("{}({}{});", callee(how.function), allocator.empty() ? "" : allocator + ", ",
                     pointer);
}

std::string ReproducerSource::error_helper() {
  const ErrorChannel& channel = api.errors;
  const Param* param = error_param(api);
  const Type& type = param != nullptr ? param->type : api.functions[channel.poll].result.type;
  std::string text =
      param != nullptr
          ? "template <typename Error>\nbool failed(Error error) {\n"
          : fmt::format("bool failed() {{\n  const auto error = {}();\n", callee(channel.poll));
  std::string is_error = fmt::format("error != {}", channel.success);
  std::string cleanup;
  if (type.kind != Kind::Int) {
    is_error =
        type.kind == Kind::String ? "error != nullptr && *error != '\\0'" : "error != nullptr";
    const std::string release = release_statement(channel.release, "error");
    if (!release.empty()) cleanup = "  " + release + "\n";
  }
  if (channel.clear != kNone) cleanup += fmt::format("  {}();\n", callee(channel.clear));
  if (cleanup.empty()) return fmt::format("{}  return {};\n}}\n", text, is_error);
  return fmt::format(
      "{}  const bool is_error = {};\n  if (!is_error) return false;\n{}  return true;\n}}\n", text,
      is_error, cleanup);
}

std::string ReproducerSource::helpers() {
  std::string text;
  if (const std::optional<FunctionTable>& table = api.table) {
    const std::string selection =
        table->selector_slot ? fmt::format("->{}({})", table->selector, table->version) : "";
    text += fmt::format("const auto* const api = {}(){};\n\n", table->entry, selection);
  }
  if (std::ranges::any_of(functions_,
                          [&](int function) { return api.functions[function].is_helper; }))
    text += helper_source(api.runtime);
  for (const Helper helper : helpers_)
    text += (helper == Helper::Error ? error_helper() : text_of(helper).code) + std::string("\n");
  for (const auto& [function, wrapper] : wrappers_) text += wrapper + "\n";
  return text;
}

std::string ReproducerSource::includes() const {
  std::set<std::string> system = {"cstddef", "cstdint", "cstdlib"};
  for (const Helper helper : helpers_) {
    for (const std::string_view header : split(text_of(helper).includes, ','))
      system.emplace(header);
  }
  for (const auto& [use, header] : {std::pair("std::vector", "vector"),
                                    {"std::thread", "thread"},
                                    {"INFINITY", "cmath"},
                                    {"NAN", "cmath"},
                                    {"std::mem", "cstring"},
                                    {"std::strlen", "cstring"},
                                    {"std::string", "string"}}) {
    if (body_.find(use) != std::string::npos) system.emplace(header);
  }
  std::vector<std::string> own = setting.headers;
  const auto is_named = [&](int function) {
    return std::ranges::count(own, api.functions[function].file) > 0;
  };
  if (std::ranges::all_of(functions_, is_named)) {
    std::erase_if(own, [&](const std::string& header) {
      return std::ranges::none_of(
          functions_, [&](int function) { return api.functions[function].file == header; });
    });
  }
  std::string text;
  for (const std::string& header : system) text += fmt::format("#include <{}>\n", header);
  text += "\n";
  for (const std::string& header : own)
    text += fmt::format("#include \"{}\"\n", fs::path(header).filename().string());
  return text;
}

std::string c_string(std::string_view bytes) {
  constexpr size_t kWidth = 96;
  std::string text = "\"";
  size_t line_start = 0;
  for (const char c : bytes) {
    if (text.size() - line_start > kWidth) {
      text += "\"\n      \"";
      line_start = text.size() - 7;
    }
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || c == '\n') {
      text += {'\\', c == '\n' ? 'n' : c};
    } else {
      // Octal, since a hexadecimal escape would swallow the digits that follow.
      text += byte < ' ' || byte > '~' ? fmt::format("\\{:03o}", byte) : std::string{c};
    }
  }
  return text + '"';
}

std::string comment_text(std::string_view text) {
  std::string safe;
  for (const char c : text) safe += c < ' ' || c > '~' || c == '\\' ? '?' : c;
  return safe;
}

std::string handle_spelling(const Api& api, int handle) {
  const int release = api.handles[handle].release;
  if (release == kNone) return "";
  return writable(
      std::ranges::find(api.functions[release].params, Source::Program, &Param::source)->type);
}

bool is_disguised(const Api& api, const Type& handle) {
  return mentions_any(handle.c_type, {"ptrdiff_t", "intptr_t", "int64_t", "size_t"}) &&
         writable(handle) != handle_spelling(api, handle.handle);
}

std::string writable(const Type& type) {
  std::string_view text = type.c_type;
  if (text.ends_with("const")) text.remove_suffix(5);
  if (text.starts_with("const ") && text.find('*') == std::string_view::npos) text.remove_prefix(6);
  std::string result(trim(text));
  if (const size_t star = result.find(" *"); star != std::string::npos && result.ends_with('*'))
    result.erase(star, 1);
  return result;
}

}  // namespace bindsan
