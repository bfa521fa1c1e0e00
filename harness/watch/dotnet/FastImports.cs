using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Bindsan;

// The runtime ends a process that enters managed code from a call with SuppressGCTransition.
internal static class FastImports
{
    private const BindingFlags Declared =
        BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    // Above shared/Microsoft.NETCore.App/VERSION, so it holds the SDK too.
    private static readonly string? Installation =
        Path.GetDirectoryName(typeof(object).Assembly.Location) is { } folder && folder.Contains("/shared/Microsoft.NETCore.App/")
            ? Path.GetFullPath(folder + "/../../../")
            : null;

    // Names each such function as its assembly loads. Null stands for any function.
    public static void Report(Action<string?> exclude)
    {
        AppDomain.CurrentDomain.AssemblyLoad += (_, load) => Search(load.LoadedAssembly, exclude);
        foreach (Assembly assembly in AppDomain.CurrentDomain.GetAssemblies()) Search(assembly, exclude);
    }

    private static void Search(Assembly assembly, Action<string?> exclude)
    {
        try
        {
            if (assembly.IsDynamic || assembly == typeof(FastImports).Assembly) return;
            if (assembly.FullName!.StartsWith("System.", StringComparison.Ordinal)) return;
            if (Installation != null && assembly.Location.StartsWith(Installation, StringComparison.Ordinal)) return;
            if (assembly.Location.Length > 0)
            {
                // Reflection would load every type, and cannot see through a function pointer.
                byte[] image = File.ReadAllBytes(assembly.Location);
                if (Mentions(image, "CallConvSuppressGCTransition")) exclude(null);
                if (!Mentions(image, "SuppressGCTransitionAttribute")) return;
            }
            foreach (MethodInfo method in assembly.GetTypes().SelectMany(type => type.GetMethods(Declared)))
            {
                if (method.CustomAttributes.Any(a => a.AttributeType.Name == "SuppressGCTransitionAttribute"))
                    exclude(method.GetCustomAttribute<DllImportAttribute>()?.EntryPoint ?? method.Name);
            }
        }
        catch (Exception)
        {
            exclude(null);
        }
    }

    private static bool Mentions(byte[] image, string name) =>
        memmem(image, (nuint)image.Length, name, (nuint)name.Length) != IntPtr.Zero;

    [DllImport("libc.so.6")]
    private static extern IntPtr memmem(byte[] text, nuint size, string word, nuint length);
}
