#include "harness/check/fixture.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

using CSharp = HostTest;

TEST_F(CSharp, ComparesTheElementsOfSpans) {
  declare("void sum(const int64_t* values); void mask(bool* flags);");
  const CheckResult result = check_host("N.cs", R"(partial class N {
    [LibraryImport("nn")] static partial void sum(ReadOnlySpan<int> values);
    [LibraryImport("nn")] static partial void mask(System.Span<bool> flags); })");
  EXPECT_THAT(summaries(result),
              ElementsAre("'values' is ReadOnlySpan<int> (points to 4 bytes) in the host, and "
                          "int64_t* (points to 8 bytes) in the header"));
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST_F(CSharp, WorksOutEntryPointsFromConstants) {
  declare("void nn_a(); void nn_b();");
  const CheckResult result = check_host("N.cs", R"cs(
    static class Names { public const string Prefix = "nn" + @"_", Gone = Prefix + "c"; }
    class Other { const string Prefix = "other_", Library = "other";
      [DllImport(Library, EntryPoint = Prefix + "a")] static extern void A(); }
    class N { const string Library = "nn"; const string Loop = Loop + "x";
      [DllImport(Library, EntryPoint = Names.Prefix + "a")] static extern void A(int extra);
      [DllImport(dllName: Library, EntryPoint = $"{Names.Prefix}b")] static extern void B();
      [DllImport("nn", EntryPoint = (Names.Gone))] static extern void C();
      [DllImport("nn", EntryPoint = $"""nn_{nameof(d)}""")] static extern void d();
      [DllImport("nn", EntryPoint = Elsewhere.Prefix + "e")] static extern void E();
      [DllImport("nn", EntryPoint = Old ? "nn_f" : "nn_g")] static extern void F();
      [DllImport("nn", EntryPoint = Loop)] static extern void G(); })cs");
  EXPECT_THAT(labels(result),
              ElementsAre("arity-mismatch nn_a", "missing-symbol nn_c", "missing-symbol nn_d"));
  const std::string file = folder_ / "N.cs";
  EXPECT_THAT(result.notes,
              ElementsAre(EndsWith("another library: other_a."),
                          EndsWith("read: " + file + ":10, " + file + ":11, " + file + ":12.")));
}

TEST_F(CSharp, FindsStringsThatAreFreedThoughTheLibraryKeepsThem) {
  declare(R"(const char* kept(); void lent(const char** name); const char* given(); char* unclear();
             const char* raw(); const char* custom();)",
          R"(rules = [{ function = "given", param = "return", release = "free" }])");
  const CheckResult result = check_host("N.cs", R"(class N {
    [DllImport("nn")] [return: MarshalAs(UnmanagedType.LPStr)] static extern string kept();
    [DllImport("nn")] static extern void lent(out string name);
    [DllImport("nn")] static extern string given();
    [DllImport("nn")] static extern string unclear();
    [DllImport("nn")] static extern IntPtr raw();
    [DllImport("nn")] [return: MarshalAs(UnmanagedType.CustomMarshaler)] static extern string custom();
    })");
  EXPECT_THAT(labels(result), ElementsAre("ownership-mismatch kept", "ownership-mismatch lent"));
  EXPECT_THAT(result.notes,
              ElementsAre(EndsWith("not known: unclear."), EndsWith("compared: custom.")));
}

TEST_F(CSharp, DoesNotTakeAConstStringForLentIfItMayBeAllocated) {
  declare("const char* name();");
  compile("libnn.so",
          "#include <string.h>\nextern \"C\" const char* name() { return strdup(\"a\"); }");
  const CheckResult result =
      check_host("N.cs", R"(class N { [DllImport("nn")] static extern string name(); })");
  EXPECT_THAT(labels(result), IsEmpty());
  EXPECT_THAT(result.notes, ElementsAre(EndsWith("whose owner is not known: name.")));
}

TEST_F(CSharp, ComparesTheEncodingOfText) {
  declare(R"(void a(const char* s); void b(const char* s); void c(const char* s); void d(char c);
             void e(const char16_t* s); void f(const wchar_t* s); void g(const uint8_t* bytes);
             void h(const char* s); void i(const char16_t* s, char16_t c); void j(char c);)");
  const CheckResult result = check_host("N.cs", R"(partial class N {
    [DllImport("nn", CharSet = CharSet.Unicode)] static extern void a(string s);
    [DllImport("nn")] static extern void b([MarshalAs(UnmanagedType.LPWStr)] string s);
    [LibraryImport("nn", StringMarshalling = StringMarshalling.Utf16)] static partial void c(string s);
    [DllImport("nn", CharSet = CharSet.Unicode)] static extern void d(char c);
    [DllImport("nn")] static extern void e(StringBuilder s);
    [DllImport("nn", CharSet = CharSet.Unicode)] static extern void f(string s);
    [DllImport("nn", CharSet = CharSet.Unicode)] static extern void g(string bytes);
    [DllImport("nn", CharSet = CharSet.Unicode)]
    static extern void h([MarshalAs(UnmanagedType.LPUTF8Str)] string s);
    [DllImport("nn", CharSet = CharSet.Unicode)] static extern void i(string s, char c);
    [DllImport("nn")] static extern void j(char c); })");
  ASSERT_THAT(labels(result),
              ElementsAre("width-mismatch a", "width-mismatch b", "width-mismatch c",
                          "width-mismatch d", "width-mismatch e", "width-mismatch f"));
  EXPECT_THAT(result.findings[5].summary, EndsWith("under LP64 (Linux, macOS)"));
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST_F(CSharp, FollowsTheDefaultCharSetOfItsModule) {
  declare("void open(const char16_t* name);");
  EXPECT_THAT(labels(check_host("N.cs", R"([module: DefaultCharSet(CharSet.Unicode)]
    class N { [DllImport("nn")] static extern void open(string name); })")),
              IsEmpty());
}

class CSharpAssemblies : public HostTest {
 protected:
  static constexpr const char* kImport = R"(class N { [DllImport("nn")] static extern bool f(); })";
  static constexpr const char* kDisable = "[assembly: DisableRuntimeMarshalling]";

  void SetUp() override { declare("bool f();"); }
  size_t findings_of(const std::string& file) const {
    return check_host(file, kImport).findings.size();
  }
};

TEST_F(CSharpAssemblies, WithoutProjectFilesASettingHoldsForItsFolder) {
  write("src/B/Properties/AssemblyInfo.cs", kDisable);
  EXPECT_EQ(findings_of("src/B/Native/InB.cs"), 0);
  EXPECT_EQ(findings_of("src/A/InA.cs"), 1);
}

TEST_F(CSharpAssemblies, ASettingHoldsForItsProjectButNotForOneInsideIt) {
  write("src/Outer.csproj", "<Project/>");
  write("src/Info/Marshalling.cs", kDisable);
  write("src/Inner/Inner.csproj", "<Project/>");
  EXPECT_EQ(findings_of("src/Native/InOuter.cs"), 0);
  EXPECT_THAT(labels(check_target(binding_, {folder_ / "src/Native"})), IsEmpty());
  EXPECT_EQ(findings_of("src/Inner/InInner.cs"), 1);
}

TEST_F(CSharpAssemblies, AProjectFileCanMakeTheSettingOrLinkIt) {
  write("src/A/A.csproj", R"(<Project><PropertyGroup>
    <DisableRuntimeMarshalling>true</DisableRuntimeMarshalling></PropertyGroup></Project>)");
  EXPECT_EQ(findings_of("src/A/InA.cs"), 0);
  write("src/Common/Marshalling.cs", kDisable);
  write("src/B/B.csproj", R"(<Project><ItemGroup>
    <Compile Include="..\Common\Marshalling.cs"/></ItemGroup></Project>)");
  EXPECT_EQ(findings_of("src/B/InB.cs"), 0);
}

TEST_F(CSharp, SaysWhichTypesAndDeclarationsItCouldNotCompare) {
  declare(R"(struct Pair { int a, b; }; struct Opaque;
             void by_value(Pair pair); void by_address(Pair* pair); void handle(Opaque* thing);
             void split();)");
  const CheckResult result = check_host("N.cs", R"(class N { class Thing : SafeHandle {}
    [DllImport("nn")] static extern void by_value(long pair);
    [DllImport("nn")] static extern void by_address(ref Pair pair);
    [DllImport("nn")] static extern void handle(Thing thing);
#if IOS
    [DllImport("__Internal")]
#else
    [DllImport("nn")]
#endif
    static extern void split(int extra);
    static extern int Size { [DllImport("nn")] get; } })");
  EXPECT_THAT(labels(result), ElementsAre("arity-mismatch split"));
  EXPECT_THAT(result.notes, ElementsAre(EndsWith("N.cs:11."), EndsWith("compared: by_value."),
                                        EndsWith("compared: by_address.")));
}

}  // namespace
}  // namespace bindsan
