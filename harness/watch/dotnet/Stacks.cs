using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Bindsan;

// Describes this thread's stack in the form of Journal::Description. The runtime reads the PDBs.
internal static class Stacks
{
    private const char FieldEnd = '\x1f';
    private const char RecordEnd = '\x1e';

    // Of xunit, NUnit and MSTest.
    private static readonly string[] TestAttributes =
        { "FactAttribute", "TestAttribute", "TestCaseAttribute", "TestCaseSourceAttribute", "TestMethodAttribute" };

    // It does not keep an assembly from being unloaded.
    private static readonly ConditionalWeakTable<MethodBase, Method> Methods = new();

    // Returns how many bytes it has written.
    public static int Describe(IntPtr buffer, int size)
    {
        try
        {
            StringBuilder frames = new();
            string test = "";
            int testEnd = 0;
            foreach (StackFrame frame in new StackTrace(1, fNeedFileInfo: true).GetFrames()!)
            {
                if (frame.GetMethod() is not { DeclaringType: not null } running) continue;
                Method method = Methods.GetValue(running, key => new Method(key));
                if (method.IsImport) continue;
                frames.Append(method.Module).Append(FieldEnd).Append(method.Name).Append(FieldEnd)
                    .Append(frame.GetFileName()).Append(FieldEnd).Append(frame.GetFileLineNumber()).Append(FieldEnd)
                    .Append(method.IsUnoptimised ? "unoptimised" : "").Append(RecordEnd);
                if (method.IsTest) (test, testEnd) = (method.Name.Replace("::", "."), frames.Length);
            }
            // Above the test there is only its framework.
            if (testEnd > 0) frames.Length = testEnd;
            byte[] text = Encoding.UTF8.GetBytes(test + RecordEnd + frames);
            Marshal.Copy(text, 0, buffer, Math.Min(size, text.Length));
            return Math.Min(size, text.Length);
        }
        catch (Exception)
        {
            // It could not pass through the native frames above.
            return 0;
        }
    }

    private sealed class Method
    {
        private const BindingFlags Declared = BindingFlags.Static | BindingFlags.Instance | BindingFlags.Public |
                                              BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        public Method(MethodBase method)
        {
            // A lambda, an iterator or an async method goes by the method that it was written in.
            Type type = method.DeclaringType!;
            string name = method.Name;
            for (; type.Name.StartsWith("<", StringComparison.Ordinal) && type.DeclaringType != null; type = type.DeclaringType)
            {
                if (!name.StartsWith("<", StringComparison.Ordinal)) name = type.Name;
            }
            if (name.StartsWith("<", StringComparison.Ordinal)) name = name.TrimStart('<').Split('>')[0];

            Module = type.Assembly.GetName().Name ?? "";
            Name = $"{(type.FullName ?? type.Name).Split('[')[0]}::{name}";
            IsImport = method.Attributes.HasFlag(MethodAttributes.PinvokeImpl) || Has(method, "LibraryImportAttribute");
            IsTest = name == method.Name
                ? Has(method, TestAttributes)
                : type.GetMember(name, MemberTypes.Method, Declared).Any(written => Has(written, TestAttributes));
            IsUnoptimised = type.Assembly.GetCustomAttribute<DebuggableAttribute>()?.IsJITOptimizerDisabled ?? false;
        }

        public string Module { get; }
        public string Name { get; }
        public bool IsImport { get; }
        public bool IsTest { get; }
        public bool IsUnoptimised { get; }

        private static bool Has(MemberInfo method, params string[] attributes) =>
            method.CustomAttributes.Any(attribute => IsOneOf(attribute.AttributeType, attributes));

        private static bool IsOneOf(Type? type, string[] names) =>
            type != null && (names.Contains(type.Name) || IsOneOf(type.BaseType, names));
    }
}
