// How types and constants are written: in C#, and as words of bindsan's programs.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Bindsan;

internal static class Spelling
{
    private static readonly Dictionary<Type, string> Aliases = new()
    {
        [typeof(bool)] = "bool",
        [typeof(byte)] = "byte",
        [typeof(sbyte)] = "sbyte",
        [typeof(short)] = "short",
        [typeof(ushort)] = "ushort",
        [typeof(int)] = "int",
        [typeof(uint)] = "uint",
        [typeof(long)] = "long",
        [typeof(ulong)] = "ulong",
        [typeof(float)] = "float",
        [typeof(double)] = "double",
        [typeof(char)] = "char",
        [typeof(string)] = "string",
        [typeof(object)] = "object",
    };

    private static readonly HashSet<string> Keywords = [.. (
        "abstract as base bool break byte case catch char checked class const continue decimal default delegate do " +
        "double else enum event explicit extern false finally fixed float for foreach goto if implicit in int " +
        "interface internal is lock long namespace new null object operator out override params private protected " +
        "public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw " +
        "true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while").Split(' ')];

    public static string Identifier(string name) => Keywords.Contains(name) ? "@" + name : name;

    public static string BareName(Type type) => type.Name.Split('`')[0];

    // Whether C# can write it. Compilers give their own members names that it cannot.
    public static bool IsIdentifier(string name) => name.All(c => char.IsLetterOrDigit(c) || c == '_');

    public static string InCSharp(Type type)
    {
        if (Aliases.TryGetValue(type, out string? alias)) return alias;
        if (type.IsArray) return $"{InCSharp(type.GetElementType()!)}[{new string(',', type.GetArrayRank() - 1)}]";
        if (type.HasElementType) return InCSharp(type.GetElementType()!);
        return Nullable.GetUnderlyingType(type) is { } value ? InCSharp(value) + "?" : Qualified(type, type.GetGenericArguments());
    }

    public static string TypeArguments(Type[] arguments) =>
        arguments.Length == 0 ? "" : $"<{string.Join(", ", arguments.Select(InCSharp))}>";

    public static string AsWord(Type type)
    {
        if (Aliases.TryGetValue(type, out string? alias)) return alias;
        if (type.IsArray) return AsWord(type.GetElementType()!) + (type.IsSZArray ? "s" : $"s{type.GetArrayRank()}d");
        if (type.HasElementType) return AsWord(type.GetElementType()!) + "Ref";
        if (Nullable.GetUnderlyingType(type) is { } value) return AsWord(value) + "Opt";
        return string.Join('_', type.GetGenericArguments().Select(AsWord).Prepend(BareName(type)));
    }

    // An expression of exactly that type, so that it selects the same overload.
    public static string Constant(object? value, Type type)
    {
        string name = InCSharp(type);
        return value switch
        {
            null => $"default({name})",
            bool flag => type == typeof(bool) ? Lower(flag) : $"({name}){Lower(flag)}",
            string text => $"({name})\"{string.Concat(text.Select(Escaped))}\"",
            char or Enum => $"({name})({Convert.ToInt64(value, CultureInfo.InvariantCulture)})",
            float or double => $"({name})({Real(Convert.ToDouble(value, CultureInfo.InvariantCulture))})",
            _ => string.Create(CultureInfo.InvariantCulture, $"({name})({value})"),
        };
    }

    private static string Lower(bool flag) => flag ? "true" : "false";

    private static string Escaped(char c) => char.IsAsciiLetterOrDigit(c) ? c.ToString() : $"\\u{(int)c:x4}";

    private static string Real(double number) =>
        double.IsFinite(number) ? number.ToString("R", CultureInfo.InvariantCulture) + "d" : $"{Math.Sign(double.IsNaN(number) ? 0 : number)}d / 0";

    // A nested type has the type arguments of those around it too.
    private static string Qualified(Type type, Type[] arguments)
    {
        int outer = type.DeclaringType?.GetGenericArguments().Length ?? 0;
        string? scope = type.DeclaringType is { } around ? Qualified(around, arguments[..outer]) : type.Namespace;
        return (scope is null ? "" : scope + ".") + Identifier(BareName(type)) + TypeArguments(arguments[outer..]);
    }
}
