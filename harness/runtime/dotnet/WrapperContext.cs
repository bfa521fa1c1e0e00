// Loads the wrapper, the assemblies that it needs, and the library under test in place of its own.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;

namespace Bindsan;

internal sealed class WrapperContext : AssemblyLoadContext
{
    private readonly string folder;
    private readonly Func<string, IntPtr> findLibrary;

    public WrapperContext(string path, Func<string, IntPtr> findLibrary)
    {
        folder = Path.GetDirectoryName(path)!;
        this.findLibrary = findLibrary;
        Resolving += (_, name) => FileOf(name.Name!) is { } file ? LoadFromAssemblyPath(file) : null;
        Wrapper = LoadFromAssemblyPath(path);
    }

    public Assembly Wrapper { get; }

    // Without those that need an assembly which is missing.
    public Type[] Types()
    {
        try
        {
            return Wrapper.GetTypes();
        }
        catch (ReflectionTypeLoadException partial)
        {
            return [.. partial.Types.OfType<Type>()];
        }
    }

    public static bool IsLoadFailure(Exception error) =>
        error is IOException or TypeLoadException or BadImageFormatException;

    protected override IntPtr LoadUnmanagedDll(string name) => findLibrary(name);

    // Beside the wrapper, or if that lies in PACKAGES/NAME/VERSION/lib/FRAMEWORK, in another package.
    private string? FileOf(string name)
    {
        string beside = Path.Combine(folder, name + ".dll");
        if (File.Exists(beside)) return beside;
        if (Path.GetFileName(Path.GetDirectoryName(folder)) != "lib") return null;
        string package = Path.GetFullPath(Path.Combine(folder, "../../../..", name.ToLowerInvariant()));
        if (!Directory.Exists(package)) return null;
        string[] frameworks = [Path.GetFileName(folder), "net6.0", "net5.0", "netstandard2.1", "netstandard2.0"];
        return Directory.GetDirectories(package).OrderDescending()
            .SelectMany(version => frameworks.Select(framework => Path.Combine(version, "lib", framework, name + ".dll")))
            .FirstOrDefault(File.Exists);
    }
}
