// Each test gives a header and an implementation, and looks at the model that comes of them.
#include <gmock/gmock.h>

#include "harness/infer/inference.h"
#include "harness/scan/source/source_scan.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// It includes no standard header, which would take far longer to parse than the tests to run.
constexpr const char* kRuntime = R"(
  extern "C" {
  void* malloc(unsigned long); void free(void*); char* strdup(const char*);
  void* memcpy(void*, const void*, unsigned long); [[noreturn]] void abort();
  }
  namespace rt {
  template <class T> struct Span { Span(const T* data, long length); };
  enum class Type { Float = 6, Double = 7, Int = 3, NumOptions = 8 };
  struct Array { Array(); };
  Array wrap(void* data, Span<long> sizes, Type type);
  Array wrap(void* data, Span<long> sizes, Type type, void (*deleter)(void*));
  Array wrap(void* data, Span<long> sizes, Span<long> strides, Type type);
  void use(Span<long> numbers);
  long unknown();
  })";

constexpr const char* kObjects = R"(
  struct obj { virtual ~obj(); int value; obj* child; int refs; };
  obj* obj_new() { return new obj; }
  void obj_free(obj* o) { delete o; })";

class Read {
 public:
  Read(const std::string& declarations, const std::string& definitions) {
    const fs::path header = folder_.path() / "own/b.h";
    const fs::path source = folder_.path() / "own/b.cc";
    write_file(folder_.path() / "rt.h", kRuntime);
    write_file(header, "extern \"C\" {\nstruct obj; obj* obj_new(); void obj_free(obj* o);\n" +
                           declarations + "\n}");
    write_file(source,
               std::string("#include \"b.h\"\n#include \"../rt.h\"\n") + kObjects + definitions);
    const HeaderSet headers{.headers = {header}};
    Target target{.declarations = scan_headers(headers).declarations};
    for (Declaration& declaration : target.declarations) declaration.is_exported = true;
    target.profile = infer_profile(
        target,
        {.runs_trials = false, .implementation = scan_sources({source}, headers).implementation});
    profile_ = parse_profile(target.profile);
    api_ = target.model();
  }

  // One function, declared as it is defined.
  explicit Read(const std::string& definition)
      : Read(definition.substr(0, definition.find('{')) + ";", definition) {}

  const Api& api() const { return api_; }
  const Function& function(const char* name = "f") const {
    return api_.functions.at(api_.find_function(name));
  }
  const Type& param(size_t index, const char* name = "f") const {
    return function(name).params.at(index).type;
  }
  // What the profile says, for a parameter of f.
  std::string says(const std::string& param, const char* key) const {
    Settings settings;
    for (const Rule& rule : profile_.rules) {
      if (rule.function.matches("f") && rule.param.matches(param)) settings.merge(rule.settings);
    }
    return settings.text(key);
  }

 private:
  TemporaryFolder folder_;
  Profile profile_;
  Api api_;
};

TEST(SourceLengths, ComeFromLoopsCopiesAndSpans) {
  const Read read(R"(void f(const float* a, float* b, const long* c, int p, int q, int r) {
    for (int i = 0; i < p; ++i) for (int j = 0; j < q; ++j) b[0] += a[i * q + j] * 0;
    rt::use(rt::Span<long>(c, r)); })");
  EXPECT_EQ(read.says("a", "length"), "p * q");
  EXPECT_EQ(read.says("b", "pointer"), "value");
  EXPECT_EQ(read.says("c", "length"), "r");
  const Read copy("void f(double* to, const double* from, int k) { memcpy(to, from, k * 8); }");
  EXPECT_EQ(Read("long f(const long a[]) { return a[2]; }").says("a", "length"), "3");
  EXPECT_EQ(copy.says("to", "pointer"), "fill");
  EXPECT_EQ(copy.says("to", "length"), "k");
  EXPECT_EQ(copy.says("from", "pointer"), "array");
}

TEST(SourceLengths, FollowHelpersAndRunningProducts) {
  const Read read("void f(const float* a, const long* b, int k);", R"(
    template <class T> static T last(const T* p, long m) { T x{}; for (long i = 0; i < m; ++i) x = p[i]; return x; }
    void f(const float* a, const long* b, int k) {
      long total = 1;
      for (int i = 0; i < k; ++i) total *= b[i];
      last(a, total); })");
  EXPECT_EQ(read.says("a", "length"), "product(b)");
  EXPECT_EQ(read.says("b", "length"), "k");
}

TEST(SourceLengths, AreFixedOnlyIfNoneIsTold) {
  EXPECT_EQ(Read("long f(const long* a) { return a[0] + a[1]; }").param(0).length.constant(), 2);
  for (const char* body : {"{ return a[0] + a[1]; }", "{ return a[a_len]; }",
                           "{ long s = 0; for (int i = 0; i <= a_len; ++i) s += a[i]; return s; }",
                           "{ rt::use({a, b_len}); rt::use({b, b_len}); return 0; }"}) {
    const Read read(std::string("long f(const long* a, int a_len, const long* b, int b_len) ") +
                    body);
    EXPECT_EQ(read.says("a", "length"), "a_len") << body;
    EXPECT_EQ(read.says("a", "otherwise"), "") << body;
  }
}

TEST(SourceLengths, AMultipleOfTheToldOneIsADoubt) {
  const Read read("void f(const long* a, int n) { rt::use({a, 2 * n}); }");
  EXPECT_EQ(read.says("a", "length"), "n");
  EXPECT_THAT(read.says("a", "otherwise"), HasSubstr("length = \"n * 2\""));
}

TEST(SourceLengths, AreNotMadeUp) {
  for (const char* body : {"{ for (int i = 0; i < rt::unknown(); ++i) a[i] = 0; }",
                           "{ int i = 0; while (rt::unknown()) a[i++] = 0; }",
                           "{ int i = 0; if (rt::unknown()) i = 9; a[i] = 0; }",
                           "{ while (rt::unknown()) *a++ = 0; }"}) {
    EXPECT_THAT(Read(std::string("void f(int* a) ") + body).function().skip_reason,
                HasSubstr("how far it reaches"))
        << body;
  }
}

TEST(SourceLengths, AreNotTakenFromAPartOfWhatIsDone) {
  const Read read(R"(long f(const long* a, const long* b) {
    const long* either = rt::unknown() ? a : b;
    return b[0] + either[5]; })");
  EXPECT_THAT(read.function().skip_reason, HasSubstr("'b'"));
}

TEST(SourceBuffers, TakeTheShapeAndDtypeThatTheyAreWrappedIn) {
  const Read read(R"(void f(void* a, void (*done)(void*), const long* b, int k, int other, int t) {
    rt::wrap(a, {b, k}, rt::Type(t), done); })");
  EXPECT_EQ(read.says("a", "length"), "product(b)");
  EXPECT_EQ(read.param(0).dtype_param, 5);
  EXPECT_EQ(read.param(0).lifetime.until, Lifetime::Until::Deleter);
  std::vector<std::pair<std::string, int64_t>> codes;
  for (const Code& code : read.api().code_sets.at(read.param(5).codes).codes) {
    codes.emplace_back(code.name, code.value);
  }
  EXPECT_THAT(codes, testing::UnorderedElementsAre(std::pair("float32", 6), std::pair("float64", 7),
                                                   std::pair("int32", 3)));
  const Read strided(R"(void f(void* a, const long* b, const long* c, int k, int t) {
    rt::wrap(a, {b, k}, {c, k}, rt::Type(t)); })");
  EXPECT_EQ(strided.says("a", "length"), "span(b, c)");
}

TEST(SourceBuffers, KeepingOneWithoutADeleterIsNoContract) {
  const Read read("void f(obj* o, const float* a, int a_len);", R"(
    static const float* kept;
    void f(obj* o, const float* a, int a_len) { kept = a; })");
  EXPECT_EQ(read.param(1).lifetime.until, Lifetime::Until::Return);
  EXPECT_EQ(read.says("a", "otherwise"), "");
}

TEST(SourceOutputs, MayStayUnwrittenOnlyOnRequest) {
  const Read read(R"(void f(int wanted, obj** a, obj** b, obj** c) {
    if (wanted) *a = new obj;
    if (rt::unknown()) *b = new obj;
    (*c)->value = 1; })");
  EXPECT_TRUE(read.param(1).nullable);
  EXPECT_FALSE(read.param(2).nullable);
  EXPECT_EQ(read.function().params[3].source, Source::Program);
  EXPECT_EQ(read.function().single_results.size(), 2);
}

TEST(SourceOutputs, AreSeenThroughReferences) {
  const Read read("void f(obj** a, obj** b, obj** c);", R"(
    static void make(obj*& place) { place = new obj; }
    static obj*& checked(obj** place) { return *place; }
    void f(obj** a, obj** b, obj** c) {
      obj*& first = *a; first = new obj; make(*b); checked(c) = new obj; })");
  EXPECT_EQ(read.function().single_results.size(), 3);
}

TEST(SourceNull, IsPassedOnlyWhereTheBodyGoesOnWithIt) {
  const Read read("int f(obj* a, obj* b, obj* c, obj* d, obj* e, obj* g);", R"(
    static void check(obj* o) { if (o == nullptr) abort(); }
    int f(obj* a, obj* b, obj* c, obj* d, obj* e, obj* g) {
      check(b);
      if (!c) throw 1;
      if (d != nullptr) d->value = 1;
      d->value = 2;
      if (g && g->value) g->value = 0;
      return (a ? a->value : 0) + e->value; })");
  std::vector<bool> nullable;
  for (const Param& param : read.function().params) nullable.push_back(param.type.nullable);
  EXPECT_THAT(nullable, ElementsAre(true, false, false, false, false, true));
}

TEST(SourceNull, IsNotPassedWhereItOnlyGivesAnError) {
  const Read read(R"(long f(obj* a, obj* b) {
    if (!a) return rt::unknown();
    if (!b) return a->value;
    return a->value + b->value; })");
  EXPECT_FALSE(read.param(0).nullable);
  EXPECT_TRUE(read.param(1).nullable);
}

TEST(SourceOwnership, ReleasesAnArgumentEarlyOnlyIfItIsNotKept) {
  const auto kept = [](const std::string& body) {
    return Read("void f(obj* o, obj* x) " + body).says("x", "kept");
  };
  EXPECT_EQ(kept("{ o->value = x->value; }"), "");
  EXPECT_EQ(kept("{ o->child = x; }"), "program");
  EXPECT_EQ(kept("{ o->child = x->child; }"), "program");
}

TEST(SourceOwnership, TellsNewFromBorrowed) {
  const Read read("obj* f(obj* o); obj* g(obj* o); obj* h(obj* o); obj* k(obj* o);", R"(
    static obj* made() { return new obj; }
    obj* f(obj* o) { obj* r = nullptr; try { r = made(); } catch (...) {} return r; }
    obj* g(obj* o) { return o->child; }
    obj* h(obj* o) { ++o->child->refs; return o->child; }
    obj* k(obj* o) { obj* r = new obj; o->child = r; return r; })");
  EXPECT_EQ(read.function().single_results.at(0).ownership, Ownership::Owned);
  EXPECT_EQ(read.function().single_results.at(0).parent, kNone);
  EXPECT_EQ(read.function("g").single_results.at(0).ownership, Ownership::Borrowed);
  EXPECT_EQ(read.function("g").single_results.at(0).parent, 0);
  EXPECT_THAT(read.function("h").single_results, IsEmpty());
  EXPECT_THAT(read.function("k").single_results, IsEmpty());
}

TEST(SourceOwnership, DoesNotExcuseABrokenPromise) {
  const Read read(R"(obj* obj_clone(obj* o); void f(obj* o, int x); void g(obj* o, int x);
                     /** Release it with free(). */
                     char* h(obj* o);)",
                  R"(
    obj* obj_clone(obj* o) { return o; }
    void f(obj* o, int x) { delete o; }
    void g(obj* o, int x) { if (x < 0) delete o; }
    char* h(obj* o) { static char text[2]; return text; })");
  EXPECT_EQ(read.function("obj_clone").single_results.at(0).ownership, Ownership::Owned);
  EXPECT_EQ(read.param(0).ownership, Ownership::Owned);
  EXPECT_EQ(read.param(0, "g").ownership, Ownership::Borrowed);
  EXPECT_EQ(read.function("h").result.type.release.by, MemoryRelease::By::Free);
}

TEST(SourceOwnership, KnowsTheAllocatorOfAString) {
  const Read read("const char* f(obj* o); const char* g(obj* o); const char* h(obj* o);", R"(
    const char* f(obj* o) { return strdup("a"); }
    const char* g(obj* o) { return "a"; }
    const char* h(obj* o) { return new char[o->value]; })");
  EXPECT_EQ(read.function().result.type.release.by, MemoryRelease::By::Free);
  EXPECT_EQ(read.function("g").result.type.release.by, MemoryRelease::By::Nobody);
  EXPECT_EQ(read.function("h").result.type.release.by, MemoryRelease::By::Unknown);
}

TEST(SourceHandles, TheReleaseIsTheOneThatFrees) {
  const Read read("void obj_dispose(obj* o);", "void obj_dispose(obj* o) {}");
  EXPECT_EQ(read.api().functions.at(read.api().handles.at(0).release).name, "obj_free");
  EXPECT_FALSE(read.function("obj_dispose").is_callable());
}

TEST(SourceHandles, UncheckedDowncastsBecomeVariants) {
  const Read read("obj* a(); obj* b(); int f(obj* o); int g(obj* o);", R"(
    struct Left : obj { int x; }; struct Right : obj { int y; };
    obj* a() { return new Left; }
    obj* b() { return new Right; }
    int f(obj* o) { return static_cast<Left*>(o)->x; }
    int g(obj* o) { auto* r = dynamic_cast<Right*>(o); return r ? r->y : 0; })");
  EXPECT_THAT(read.api().handles.at(0).variants, ElementsAre("Left"));
  EXPECT_TRUE(read.function("a").single_results.at(0).fits(read.param(0)));
  EXPECT_FALSE(read.function("b").single_results.at(0).fits(read.param(0)));
  EXPECT_EQ(read.param(0, "g").variant, kNone);
}

TEST(SourceHandles, VoidPointersAreWhatTheyAreCastTo) {
  const Read read("typedef void* num; void* a(); void b(void* p); int f(void* p, num x);", R"(
    struct Net { int x; };
    void* a() { return new Net; }
    void b(void* p) { delete static_cast<Net*>(p); }
    int f(void* p, num x) { return static_cast<Net*>(p)->x + *static_cast<double*>(x); })");
  ASSERT_TRUE(read.function().is_callable()) << read.function().skip_reason;
  EXPECT_EQ(read.api().functions.at(read.api().handles.at(read.param(0).handle).release).name, "b");
  EXPECT_EQ(read.param(1).length.constant(), 8);
}

TEST(SourceErrors, ComeFromWhatHandlersStore) {
  const std::string fails = R"(
    static char* text;
    void f() { try { rt::unknown(); } catch (...) { text = strdup("no"); } })";
  const Read taken("void f(); const char* why();",
                   fails + "const char* why() { char* t = text; text = nullptr; return t; }");
  EXPECT_EQ(taken.api().errors.poll, taken.api().find_function("why"));
  EXPECT_EQ(taken.api().errors.release.by, MemoryRelease::By::Free);
  const Read stale("void f(); const char* why();", fails + "const char* why() { return text; }");
  EXPECT_EQ(stale.api().errors.poll, kNone);
}

TEST(SourceErrors, AStatusIsNoOrdinaryNumber) {
  const Read read("int f(); int g();", R"(
    int f() { try { rt::unknown(); return 0; } catch (...) { return -1; } }
    int g() { try { return rt::unknown(); } catch (...) { return -1; } })");
  EXPECT_EQ(read.function().result.source, Source::Error);
  EXPECT_THAT(read.function("g").result.source, Not(Source::Error));
}

TEST(SourceWalk, EndsOnRecursion) {
  const Read read("int f(const int* a, int k);", R"(
    static int sum(const int* p, int k) { return k == 0 ? 0 : *p + sum(p + 1, k - 1); }
    int f(const int* a, int k) { return sum(a, k); })");
  EXPECT_EQ(read.says("a", "pointer"), "");
}

}  // namespace
}  // namespace bindsan
