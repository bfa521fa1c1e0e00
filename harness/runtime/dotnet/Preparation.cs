// Does once, before the first fork, what every process would otherwise do on first use.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Bindsan;

internal static class Preparation
{
    public static void Initialise(Type[] types)
    {
        foreach (Type type in types.Where(type => !type.ContainsGenericParameters)) Try(() => RuntimeHelpers.RunClassConstructor(type.TypeHandle));
        var variables = new Variables();
        variables.Add(types, 0, 0, isShared: true);
        variables.DropAllBut([]);
        Try(() => throw new InvalidOperationException($"{new ArgumentNullException(nameof(types)).Message}"));
    }

    // With the assemblies whose interfaces it implements, since much of its work is done there.
    public static void CompileWrapper(WrapperContext context, Surface surface)
    {
        Assembly[] relatives = [.. surface.Handles.SelectMany(type => type.GetInterfaces()).Select(type => type.Assembly).Intersect(context.Assemblies)];
        Compile([.. context.Types().Union(surface.Handles.Where(type => type.Assembly == context.Wrapper))]);
        foreach (Assembly relative in relatives.Where(other => other != context.Wrapper)) Try(() => Compile(relative.GetTypes()));
    }

    public static void Compile(Type[] types)
    {
        foreach (Type type in types.Where(type => !type.ContainsGenericParameters))
        {
            foreach (MethodBase method in type.GetMembers(Listing.All).OfType<MethodBase>())
            {
                if (method.IsAbstract || method.ContainsGenericParameters) continue;
                if (method.Attributes.HasFlag(MethodAttributes.PinvokeImpl)) Try(() => Marshal.Prelink((MethodInfo)method));
                Try(() => RuntimeHelpers.PrepareMethod(method.MethodHandle, [.. type.GenericTypeArguments.Select(argument => argument.TypeHandle)]));
            }
        }
    }

    // What fails here fails again in the program that needs it, and is a refusal there.
    public static void Try(Action action)
    {
        try
        {
            action();
        }
        catch (Exception)
        {
        }
    }
}
