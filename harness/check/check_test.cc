#include "harness/check/check.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "harness/check/fixture.h"
#include "harness/check/linkage.h"
#include "harness/scan/scan.h"
#include "harness/support/error.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

constexpr std::string_view kHeader = R"(
#include <stdint.h>
extern "C" {
void* make(int32_t kind, bool is_big);
bool is_big(void* thing);
long count(unsigned long limit);
void measure(void* thing, int64_t* size);
void scale(void* thing, double factor);
void visit(void (*visitor)(int), const char* name, const float* weights);
void print(const char* format, ...);
}
)";

class Check : public HostTest {
 protected:
  Target target(std::string_view more_declarations = "") const {
    return scan_target(
        {.sources = {.headers = {write("api.h", std::string(kHeader).append(more_declarations))}},
         .library = compile("libapi.so", R"(extern "C" { void make() {} void is_big() {}
             void hook(); void count() { hook(); } void measure() {} void scale() {} void visit() {} void print() {} })"),
         .profile = write("api.toml", "version = 1\n")});
  }

  CheckResult check(const std::string& name, std::string_view source) const {
    return check_target(target(), {write(name, source)});
  }

  // The binding is linked against one build of its runtime, and then meets another.
  std::optional<Observation> swap_runtime(const std::string& declaration, const char* abi,
                                          const std::string& other_declaration) const {
    const std::string start = "#include <bits/stringfwd.h>\nnamespace runtime { ";
    const std::vector<std::string> soname = {"-Wl,-soname,libruntime.so"};
    const fs::path binding =
        compile("libbinding.so", start + declaration + "; }\nauto use = &runtime::fail;",
                {abi, "-Wl,--no-as-needed", "-Wl,-rpath,$ORIGIN",
                 compile("libruntime.so", start + declaration + " {} }", {abi, soname[0]})});
    compile("libruntime.so", start + other_declaration + " {} }", soname);
    return find_abi_mismatch(link_library(binding));
  }
};

constexpr std::string_view kCorrectCSharp = R"(
using Thing = System.IntPtr;
enum Kind { Small, Big }
delegate void Visitor(int index);
static partial class Native {
  const string Library = "api";
  [DllImport(Library)] static extern Thing make(Kind kind, [MarshalAs(UnmanagedType.U1)] bool big);
  [LibraryImport("api", EntryPoint = "is_big")]
  [return: MarshalAs(UnmanagedType.I1)]
  static partial bool IsBig(Thing thing);
  [System.Runtime.InteropServices.DllImportAttribute("api")] static extern CLong count(CULong n);
  [DllImport("api")] static extern void measure(Thing thing, out long size);
  [DllImport("api")] static extern unsafe void measure(void* thing, byte[] size);
  [DllImport("api")] static extern void scale(Thing thing, /* int, */ double factor);
  [DllImport("api")] static extern void visit(Visitor v, string? name, params float[] weights);
  [DllImport("api")] static extern void print(string format, int value);
  [DllImport("kernel32")] static extern void Sleep(int time);
  // [DllImport("api")] static extern void gone();
#if WINDOWS
  [DllImport("api")] static extern void windows_only();
  [DllImport("api", EntryPoint = "count")] static extern int Count(uint limit);
#else
  [DllImport("api", EntryPoint = "count")] static extern long Count(ulong limit);
#endif
}
)";

TEST_F(Check, AcceptsCorrectCSharpAndSaysWhatItLeftOut) {
  const CheckResult result = check("Native.cs", kCorrectCSharp);
  EXPECT_THAT(labels(result), IsEmpty());
  EXPECT_THAT(
      result.notes,
      ElementsAre(EndsWith("another platform: count."), EndsWith("does not export: windows_only."),
                  EndsWith("another library: Sleep."), EndsWith("compared: print."),
                  EndsWith("signature was not compared: visit.")));
  EXPECT_EQ(result.imports, 11);
}

constexpr std::string_view kWrongCSharp = R"(class Native {
  enum Kind : long { Small }
  [DllImport("api")] static extern IntPtr make(Kind kind, bool big);
  [DllImport("api")] static extern bool is_big(IntPtr thing);
  [DllImport("api")] static extern long count(CULong limit);
  [DllImport("api")] static extern void measure(IntPtr thing, out int size);
  [DllImport("api")] static extern int scale(IntPtr thing, long factor);
  [DllImport("api")] static extern void visit(IntPtr visitor, string name);
  [DllImport("api", EntryPoint = nameof(gone))] static extern void gone();
}
)";

TEST_F(Check, FindsEachMismatchInCSharp) {
  const CheckResult result = check("Native.cs", kWrongCSharp);
  ASSERT_THAT(
      labels(result),
      ElementsAre("width-mismatch make", "bool-size-mismatch make", "bool-size-mismatch is_big",
                  "return-type-mismatch count", "width-mismatch measure", "width-mismatch scale",
                  "return-type-mismatch scale", "arity-mismatch visit", "missing-symbol gone"));
  EXPECT_THAT(result.findings[3].summary, HasSubstr("LLP64"));
  EXPECT_EQ(result.findings[3].line, 5);
  EXPECT_EQ(result.findings[3].blame, Blame::Host);
}

TEST_F(Check, EncodingAndLineEndsChangeNothing) {
  const auto places = [&](std::string_view text) {
    std::vector<std::string> all;
    for (const Observation& finding : check("Native.cs", text).findings)
      all.push_back(finding.id + finding.summary + std::to_string(finding.line));
    return all;
  };
  std::string windows = "\xef\xbb\xbf";
  std::string utf16 = "\xff\xfe";
  for (const char c : kWrongCSharp) {
    windows += c == '\n' ? " // caf\xe9\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  const std::vector<std::string> expected = places(kWrongCSharp);
  EXPECT_EQ(places(windows), expected);
  EXPECT_EQ(places(utf16), expected);
}

TEST_F(Check, SurvivesTypesThatAreBrokenOrEndless) {
  for (const std::string& type : {std::string("int]"), "int" + std::string(2'000, '*')}) {
    EXPECT_EQ(check("Native.cs", "class N { [DllImport(\"api\")] static extern void scale(" + type +
                                     " a, double b); }")
                  .imports,
              1);
  }
}

TEST_F(Check, BoolIsOneByteWithoutRuntimeMarshalling) {
  EXPECT_THAT(labels(check("Native.cs", R"([assembly: DisableRuntimeMarshalling]
      class Native { [DllImport("api")] static extern bool is_big(nint thing); })")),
              IsEmpty());
}

TEST_F(Check, SaysWhatItCouldNotCompare) {
  const CheckResult result = check("Native.cs", R"(class Native {
      [DllImport("api")] static extern void scale(Elsewhere thing, double factor); })");
  EXPECT_THAT(labels(result), IsEmpty());
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("scale")));
}

TEST_F(Check, AcceptsCorrectRustAndSaysWhatItLeftOut) {
  const CheckResult result = check("lib.rs", R"(
type Thing = *mut c_void;
#[repr(C)] enum Kind { Small, Big }
trait Sized { fn make(&self); }
extern "C" {
    pub fn make(kind: Kind, big: bool) -> Thing;
    #[link_name = "is_big"]
    /// Whether it is big.
    pub fn big(thing: Thing) -> bool;
    fn count(limit: libc::c_ulong) -> std::os::raw::c_long;
    fn measure(thing: Thing, size: &mut i64) -> ();
    fn visit(v: Option<unsafe extern "C" fn(i: c_int)>, name: *const c_char, w: *const f32);
    fn print(format: *const c_char, ...);
    #[cfg(windows)]
    fn windows_only();
}
extern "C" { fn from_another_library(); }
)");
  EXPECT_THAT(labels(result), IsEmpty());
  EXPECT_THAT(result.notes, ElementsAre(EndsWith("does not export: windows_only."),
                                        EndsWith("another library: from_another_library."),
                                        EndsWith("compared: print."),
                                        EndsWith("signature was not compared: visit.")));
  EXPECT_EQ(result.imports, 7);
}

TEST_F(Check, FindsEachMismatchInRust) {
  EXPECT_THAT(labels(check("lib.rs", R"(
#[link(name = "api")]
extern "C" {
    fn make(kind: u8, big: bool) -> *mut u8;
    fn is_big(thing: *mut u8) -> c_int;
    fn measure(thing: *mut u8, size: *mut c_long);
}
#[link(name = "api")]
unsafe extern "C" {
    pub safe fn scale(thing: *mut u8);
    pub unsafe fn gone();
}
)")),
              UnorderedElementsAre("width-mismatch make", "return-type-mismatch is_big",
                                   "width-mismatch measure", "arity-mismatch scale",
                                   "missing-symbol gone"));
}

TEST_F(Check, FindsWhatIsDeclaredButNeitherExportedNorImported) {
  EXPECT_THAT(labels(check_target(target("extern \"C\" { void promised(); void hook(); }"), {})),
              ElementsAre("not-exported promised"));
}

TEST_F(Check, RefusesHostsThatGiveNothingToCompare) {
  EXPECT_THAT([&] { check("Empty.cs", "class Empty {}"); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("Empty.cs"), HasSubstr("imports none"))));
  EXPECT_THAT([&] { check("main.go", ""); }, ThrowsMessage<InputError>(HasSubstr("main.go")));
  EXPECT_THAT([&] { check_target(target(), {"missing.cs"}); },
              ThrowsMessage<InputError>(HasSubstr("missing.cs")));
}

constexpr const char* kOldAbi = "-D_GLIBCXX_USE_CXX11_ABI=0";
constexpr const char* kNewAbi = "-D_GLIBCXX_USE_CXX11_ABI=1";
constexpr const char* kTakesString = "void fail(const std::string&)";

TEST_F(Check, FindsAnotherCxxAbi) {
  const std::optional<Observation> finding = swap_runtime(kTakesString, kOldAbi, kTakesString);
  ASSERT_TRUE(finding);
  EXPECT_EQ(finding->kind, "abi-mismatch");
  EXPECT_THAT(finding->summary, AllOf(HasSubstr("runtime::fail"), HasSubstr("libruntime.so")));
  EXPECT_THROW(require_matching_abi(finding->file), InputError);
}

TEST_F(Check, FindsAnotherRuntimeVersion) {
  const std::optional<Observation> finding = swap_runtime("void fail(int)", kNewAbi, kTakesString);
  ASSERT_TRUE(finding);
  EXPECT_EQ(finding->kind, "version-mismatch");
}

TEST_F(Check, FindsAnotherLibtorchWhoseSymbolsAllMatch) {
  const auto install = [&](const std::string& prefix, const std::string& minor) {
    write(prefix + "/include/torch/headeronly/version.h",
          "#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR " + minor);
  };
  install("built", "10");
  install("loaded", "12");
  fs::create_directories(folder_ / "loaded/lib");
  const fs::path binding = compile(
      "libbinding.so", "auto file = \"" + (folder_ / "built/include/c10/Error.h").string() + "\";",
      {"-Wl,--no-as-needed", compile("loaded/lib/libc10.so", "")});
  EXPECT_THAT(find_abi_mismatch(link_library(binding)).value().summary,
              AllOf(HasSubstr("built for libtorch 2.10"), HasSubstr("loads libtorch 2.12")));
  // Headers that were replaced after the build say nothing about it.
  fs::last_write_time(binding, fs::last_write_time(binding) - std::chrono::hours(1));
  EXPECT_FALSE(find_abi_mismatch(link_library(binding)));
}

TEST_F(Check, AcceptsTheSameRuntimeAndSymbolsThatTheHostDefines) {
  EXPECT_FALSE(swap_runtime(kTakesString, kNewAbi, kTakesString));
  EXPECT_FALSE(find_abi_mismatch(link_library(
      compile("libplugin.so", "namespace host { void log(); } auto use = &host::log;"))));
}

TEST(CheckTorchSharp, ReportsTheImportThatIsNotExported) {
  const char* sources = std::getenv("BINDSAN_TORCHSHARP_SOURCES");
  const char* library = std::getenv("BINDSAN_TORCHSHARP_LIBRARY");
  if (sources == nullptr || library == nullptr)
    GTEST_SKIP() << "set BINDSAN_TORCHSHARP_SOURCES and BINDSAN_TORCHSHARP_LIBRARY";
  TargetOptions options{.sources = {.headers = list_files(fs::path(sources) / "src/Native", ".h")},
                        .library = library,
                        .profile = "torchsharp"};
  std::erase_if(options.sources.headers, [](const fs::path& header) {
    return !header.filename().string().starts_with("THS");
  });
  EXPECT_THAT(labels(check_target(scan_target(options), {fs::path(sources) / "src"})),
              Contains("missing-symbol THSTensor_eig"));
}

}  // namespace
}  // namespace bindsan
