#include "harness/check/fixture.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

using Rust = HostTest;

TEST_F(Rust, FindsAMissingSymbolInABlockOfItsOwn) {
  declare("void nn_a(); void nn_b();");
  write("src/other.rs", R"(extern "C" { fn nn_extra_a(); })");
  const CheckResult result = check_host("src/bindings.rs", R"(
    unsafe extern "C" { pub fn nn_a(); }
    unsafe extern "C" { pub fn nn_gone(); }
    unsafe extern "C" { pub fn cudaFree(); }
    #[link(name = "more", kind = "static")] extern "C" { pub fn nn_more(); })");
  EXPECT_THAT(labels(result), ElementsAre("missing-symbol nn_gone"));
  EXPECT_THAT(result.notes,
              ElementsAre(EndsWith("another library: cudaFree, nn_extra_a, nn_more.")));
}

TEST_F(Rust, FindsPointersOfTwoWords) {
  declare(R"(void a(const char* s); void b(const char* s); void c(const float* v); void d(void* v);
             void e(const float* v); void f(const char* s); void g(void* path);)");
  const CheckResult result = check_host("lib.rs", R"(struct Path; extern "C" {
    fn a(s: &std::ffi::CStr); fn b(s: Option<&'static str>); fn c(v: *const [[f32; 2]]);
    fn d(v: &mut dyn Any); fn e(v: &[f32; 4]); fn f(s: *const c_char); fn g(path: &Path); })");
  ASSERT_THAT(labels(result), ElementsAre("width-mismatch a", "width-mismatch b",
                                          "width-mismatch c", "width-mismatch d"));
  EXPECT_THAT(result.findings[0].summary, HasSubstr("CStr (16 bytes) in the host"));
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST_F(Rust, LooksThroughLifetimesAndWrappers) {
  declare("void a(int64_t* n); void b(int64_t* n); void c(int64_t* n); void d(int64_t* n);");
  const CheckResult result = check_host("lib.rs", R"(extern "C" {
    fn a<'a>(n: &'a i32); fn b<'a>(n: &'a mut i32); fn c(n: Option<NonNull<i32>>);
    fn d<'a>(n: &'a mut i64); })");
  EXPECT_THAT(labels(result),
              ElementsAre("width-mismatch a", "width-mismatch b", "width-mismatch c"));
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST_F(Rust, TakesTheMarkOffAnUndecoratedLinkName) {
  declare("void f(); void g(int a);");
  EXPECT_THAT(labels(check_host("lib.rs", R"(extern "C" {
    #[link_name = "\u{1}f"] fn one(); #[link_name = "\x01g"] fn two(); })")),
              ElementsAre("arity-mismatch g"));
}

TEST_F(Rust, SaysWhereDeclarationsCouldNotBeRead) {
  declare("void f();");
  const CheckResult result = check_host("lib.rs", R"(extern "C" { fn f();
    #[link_name = concat!("nn_", "g")] fn g();
    declare!(h); }
    cfg_if! { extern "C" { fn i(); } }
    extern "win64" { fn j(); })");
  const std::string file = folder_ / "lib.rs";
  EXPECT_THAT(labels(result), IsEmpty());
  EXPECT_THAT(result.notes, ElementsAre(EndsWith("read: " + file + ":2, " + file + ":3, " + file +
                                                 ":4, " + file + ":5.")));
}

}  // namespace
}  // namespace bindsan
