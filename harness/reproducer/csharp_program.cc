#include "harness/reproducer/csharp_program.h"

#include <fmt/ranges.h>

#include <array>

#include "harness/reproducer/csharp_calls.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

struct CSharpHelper {
  std::string_view use;
  std::string_view text;
};

// Each comes before those that it uses.
constexpr auto kCSharpHelpers = std::to_array<CSharpHelper>({
    {"Guarded(", R"(
// The same array, ending at a page that cannot be read. Otherwise the overrun reads the next object.
static T[] Guarded<T>(T[] array)
{
    int header = 16, bytes = Buffer.ByteLength(array), room = (bytes / 4096 + 2) * 4096;
    IntPtr end = mmap(0, room + 4096, 3, 0x22, -1, 0) + room, copy = end - bytes - header;
    mprotect(end, 4096, 0);
    GCHandle pin = GCHandle.Alloc(array, GCHandleType.Pinned);
    for (int i = 0; i < header + bytes; ++i) Marshal.WriteByte(copy, i, Marshal.ReadByte(pin.AddrOfPinnedObject(), i - header));
    pin.Free();
    return Unsafe.As<IntPtr, T[]>(ref copy);
}

[DllImport("libc")] static extern IntPtr mmap(nint address, nint size, int access, int flags, int file, nint offset);
[DllImport("libc")] static extern int mprotect(nint address, nint size, int access);)"},
    {"InUseAfter(", R"(
static long InUseAfter(int attempts)
{
    for (int i = 0; i < attempts; ++i) Attempt();
    Collect();
    Collect();
    HeapFigures heap = mallinfo2();
    return heap.InUse + heap.Mapped;
}

struct HeapFigures { public long A, B, C, D, Mapped, F, G, InUse, I, J; }
[DllImport("libc")] static extern HeapFigures mallinfo2();)"},
    {"Collect(", R"(
static void Collect()
{
    GC.Collect();
    GC.WaitForPendingFinalizers();
})"},
    {"mallopt(", R"(
[DllImport("libc")] static extern int mallopt(int setting, int value);)"},
    {"Same(", R"(
static bool Same<T>(ReadOnlySpan<T> now, T[] before) => now.ToArray().SequenceEqual(before);)"},
    {"StreamOf(", R"(
static Stream StreamOf(byte[] bytes)
{
    var stream = new MemoryStream();
    stream.Write(bytes);
    stream.Position = 0;
    return stream;
})"},
    {"FileOf(", R"(
static string FileOf(string name)
{
    string path = Path.Combine(Directory.CreateTempSubdirectory().FullName, name);
    if (name != "missing") File.WriteAllBytes(path, BytesOf(name));
    return path;
})"},
});

constexpr std::string_view kPerturb =
    "mallopt(-6, 0x5A); // M_PERTURB: freed memory is overwritten.";

constexpr std::string_view kCSharpStart =
    R"(// It needs a reference to {}, and a release build: dotnet run -c Release
#nullable disable
#pragma warning disable
using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

)";

constexpr std::string_view kAttempt = R"(
// An exception is the right way to refuse. A missing library is no refusal.
static void Attempt()
{
    try { Run(); }
    catch (Exception error) when (error.GetBaseException() is not
        (DllNotFoundException or EntryPointNotFoundException or BadImageFormatException)) { refusal = error; }
}

static string failure;
static Exception refusal;)";

std::string one_level_in(std::string_view text) {
  std::string result;
  for (const std::string_view line : split(text, '\n'))
    result += fmt::format("{}{}\n", line.empty() ? "" : "    ", line);
  return result;
}

std::string csharp_method(std::string_view heading, const std::vector<std::string>& lines) {
  return fmt::format("{}\n{{\n{}}}", heading, one_level_in(fmt::to_string(fmt::join(lines, "\n"))));
}

// C# also ends a line at three characters beyond ASCII.
std::string line_comment(std::string_view text) {
  std::string line = "// ";
  for (const char c : text) line += c >= ' ' && c <= '~' ? c : '?';
  return line + "\n";
}

// What brings the fault about with no sanitizer to see it.
std::vector<std::string> check_for(const Observation& finding) {
  const std::string& kind = finding.kind;
  if (is_leak(kind)) {
    return {"long before = InUseAfter(2000);",
            R"(if (InUseAfter(20000) > before + 20000 * 8) failure = "Each call leaks.";)"};
  }
  if (is_excess(kind)) {
    return {"var thread = new Thread(Attempt) { IsBackground = true };", "thread.Start();",
            R"(if (!thread.Join(10000)) failure = "The call does not return.";)"};
  }
  if (kind == kinds::kUncheckedError) {
    return {"Attempt();",
            R"(if (refusal == null) failure = "The call has failed, and not thrown.";)"};
  }
  if (kind == kinds::kReleaseDuringCall || kind == kinds::kCollectedDelegate) {
    return {
        std::string(kPerturb),
        "var end = DateTime.UtcNow.AddSeconds(20); // It takes a collection at the wrong moment.",
        "new Thread(() => { while (DateTime.UtcNow < end) { GC.Collect(0); Thread.Yield(); } "
        "}).Start();",
        "while (DateTime.UtcNow < end) Attempt();"};
  }
  const bool needs_luck = finding.memory != Memory::Argument && kind != kinds::kNullDereference &&
                          (traits_of(kind).severity == Severity::High || is_stray_access(kind));
  if (!needs_luck && !finding.is_at_end) return {"Attempt();"};
  return {std::string(kPerturb),
          "for (int i = 1; i <= 2000 && failure == null; ++i)",
          "{",
          "    Attempt(); // Until the damage shows.",
          "    if ((i & (i - 1)) == 0) Collect();",
          "}"};
}

std::string file_contents(const CSharpCalls& calls) {
  std::string cases;
  for (const auto& [name, bytes] : calls.files) {
    cases += fmt::format("    _ when name == {} => \"{:02x}\",\n", csharp_string(name),
                         fmt::join(std::as_bytes(std::span(bytes)), ""));
  }
  return fmt::format(
      "\nstatic byte[] BytesOf(string name) => Convert.FromHexString(name switch\n{{\n{}    _ => "
      "\"\",\n}});",
      cases);
}

}  // namespace

void add_csharp_program(const Api& api, const Program& program,
                        const std::vector<std::string>& files, Observation& finding) {
  const CSharpCalls calls = csharp_calls(api, program, files,
                                         {.guards_arrays = finding.memory == Memory::Argument,
                                          .disposes = finding.is_at_end || is_leak(finding.kind)});
  const std::string run = csharp_method(
      "[MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]\n"
      "static void Run()",
      calls.lines);
  const auto whole = [&](const std::string& type, const char* heading, const char* verdict) {
    std::vector<std::string> check = check_for(finding);
    check.emplace_back(verdict);
    std::string body = fmt::format("{}\n\n{}\n{}", run, csharp_method(heading, check), kAttempt);
    for (const CSharpHelper& helper : kCSharpHelpers) {
      if (body.find(helper.use) != std::string::npos) body.append("\n").append(helper.text);
    }
    if (body.find("BytesOf(") != std::string::npos) body += "\n" + file_contents(calls);
    return fmt::format(
        "{}{}{}{}\n{{\n{}}}\n", line_comment(finding.kind + " in " + finding.function),
        line_comment(finding.summary),
        fmt::format(kCSharpStart,
                    csharp_string(fs::path(api.loading.assembly.path).filename().string())),
        type, one_level_in(body));
  };
  finding.csharp_program =
      whole("static class Reproducer", "static int Main()",
            "Console.WriteLine(failure ?? refusal?.Message);\nreturn failure == null ? 0 : 1;");
  finding.csharp_test =
      whole("public class Finding_" + finding.id, "[Xunit.Fact]\npublic void WorksOrThrows()",
            "Xunit.Assert.Null(failure);");
}

}  // namespace bindsan
