// Run as a program, the runner lists an assembly for api/assembly_model.cc. None of the assembly's code runs.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Bindsan;

internal sealed class Listing(Surface surface, TextWriter output)
{
    public const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;

    private readonly Dictionary<Type, int> forms = [];

    private static int Main(string[] arguments)
    {
        try
        {
            var context = new WrapperContext(arguments[0], _ => IntPtr.Zero);
            using var output = new StreamWriter(Console.OpenStandardOutput());
            new Listing(new Surface(context), output).Write(context);
            return 0;
        }
        catch (Exception error) when (WrapperContext.IsLoadFailure(error))
        {
            Console.Error.WriteLine(error.Message);
            return 1;
        }
    }

    private static string Flags(params (bool IsSet, string Word)[] flags) => string.Join(',', flags.Where(flag => flag.IsSet).Select(flag => flag.Word));

    private void Line(params object[] fields) => output.WriteLine(string.Join('\t', fields));

    private void Write(WrapperContext context)
    {
        Line("assembly", context.Wrapper.GetName().Name!);
        foreach (MethodInfo method in context.Types().SelectMany(type => type.GetMethods(All)))
        {
            if (!method.Attributes.HasFlag(MethodAttributes.PinvokeImpl) || method.GetCustomAttribute<DllImportAttribute>() is not { } import) continue;
            Line("import", import.Value, import.EntryPoint ?? method.Name, Flags((method.IsDefined(typeof(SuppressGCTransitionAttribute)), "fast")));
        }
        foreach (Type type in surface.Handles)
        {
            IEnumerable<int> bases = Enumerable.Range(0, surface.Handles.Count).Where(i => surface.Handles[i] != type && surface.Handles[i].IsAssignableFrom(type));
            Line("handle", Spelling.AsWord(type), Spelling.InCSharp(type), string.Join(',', bases));
        }
        foreach ((string key, Member member) in surface.Members) Write(key, member);
        foreach ((string key, string reason) in surface.Unreadable) Line("member", key, "", "", reason);
    }

    private void Write(string key, Member member)
    {
        if (member.SkipReason.Length > 0)
        {
            Line("member", key, "", "", member.SkipReason);
            return;
        }
        int[] numbers = [.. member.Parameters.Select(parameter => parameter.Form is { } form ? NumberOf(form) : -1)];
        bool disposes = member.Target.Name == "Dispose" && !member.IsStatic && member.Parameters.Count == 1;
        bool isVoid = member.Result == typeof(void) || member.Result == typeof(Task);
        Line("member", key, Templates.Of(member)!, Flags((isVoid, "void"), (disposes, "dispose"), (member.IsShared, "shared"), (member.IsGlobal, "global")));
        foreach ((Parameter parameter, int number) in member.Parameters.Zip(numbers))
        {
            bool isNullable = Nullable.GetUnderlyingType(parameter.Type) is not null;
            bool isReference = !parameter.Type.IsValueType && !parameter.IsReceiver;
            Line("param", parameter.Name, number, Flags((parameter.IsOptional, "optional"), (isNullable, "nullable"), (isReference, "reference")), Spelling.Constant(parameter.Default, parameter.Type));
        }
        foreach (Yield yield in member.Yields) Line("result", yield.Handle, yield.Template, yield.Item is null ? "single" : "listed");
    }

    // Lists it if it is new, after its parts.
    private int NumberOf(Form form)
    {
        if (forms.TryGetValue(form.Type, out int number)) return number;
        string parts = string.Join(',', form.Parts.Select(NumberOf));
        Line("form", form.Kind, Spelling.InCSharp(form.Type), form.Template, parts, form.Details, Flags((!form.Type.IsValueType, "reference")));
        Type named = Nullable.GetUnderlyingType(form.Type) ?? form.Type;
        foreach (FieldInfo code in named.IsEnum ? named.GetFields().Where(field => field.IsLiteral) : [])
        {
            object value = code.GetRawConstantValue()!;
            long bits = value is ulong large ? (long)large : Convert.ToInt64(value, CultureInfo.InvariantCulture);
            Line("code", code.Name, bits.ToString(CultureInfo.InvariantCulture), $"{Spelling.InCSharp(named)}.{Spelling.Identifier(code.Name)}");
        }
        return forms[form.Type] = forms.Count;
    }
}
