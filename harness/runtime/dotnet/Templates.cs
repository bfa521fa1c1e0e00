// How C# writes a use of a member. {N} stands for argument N, and {r} for the name of the result.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Bindsan;

internal static class Templates
{
    private static readonly Dictionary<string, string> Operators = new()
    {
        ["op_Addition"] = "{0} + {1}",
        ["op_Subtraction"] = "{0} - {1}",
        ["op_Multiply"] = "{0} * {1}",
        ["op_Division"] = "{0} / {1}",
        ["op_Modulus"] = "{0} % {1}",
        ["op_BitwiseAnd"] = "{0} & {1}",
        ["op_BitwiseOr"] = "{0} | {1}",
        ["op_ExclusiveOr"] = "{0} ^ {1}",
        ["op_LeftShift"] = "{0} << {1}",
        ["op_RightShift"] = "{0} >> {1}",
        ["op_Equality"] = "{0} == {1}",
        ["op_Inequality"] = "{0} != {1}",
        ["op_LessThan"] = "{0} < {1}",
        ["op_LessThanOrEqual"] = "{0} <= {1}",
        ["op_GreaterThan"] = "{0} > {1}",
        ["op_GreaterThanOrEqual"] = "{0} >= {1}",
        ["op_UnaryNegation"] = "-{0}",
        ["op_UnaryPlus"] = "+{0}",
        ["op_LogicalNot"] = "!{0}",
        ["op_OnesComplement"] = "~{0}",
    };

    // Null if it cannot.
    public static string? Of(Member member)
    {
        string owner = Spelling.InCSharp(member.Owner);
        string receiver = member.IsStatic ? owner : member.Target.DeclaringType == member.Owner ? "{0}" : "((System.IDisposable){0})";
        if (member.Method is not { } method) return $"{owner}.{Spelling.Identifier(member.Target.Name)}";
        int first = member.Parameters.Count - method.GetParameters().Length;
        string[] arguments = [.. method.GetParameters().Select(parameter => Argument(parameter, first + parameter.Position))];
        if (method is ConstructorInfo) return $"new {owner}({string.Join(", ", arguments)})";
        if (method.IsSpecialName) return Special(member, (MethodInfo)method, receiver, arguments);
        string call = $"{receiver}.{Spelling.Identifier(method.Name)}{Spelling.TypeArguments(method.GetGenericArguments())}({string.Join(", ", arguments)})";
        if (typeof(System.Threading.Tasks.Task).IsAssignableFrom(member.Result)) return call + ".GetAwaiter().GetResult()";
        return Yield.IsLazy(member.Result) ? $"{call}?.Take({Yield.MostItems}).ToList()" : call;
    }

    private static string Argument(ParameterInfo parameter, int index)
    {
        if (!parameter.ParameterType.IsByRef || parameter.IsIn) return $"{{{index}}}";
        string type = Spelling.InCSharp(parameter.ParameterType);
        return parameter.IsOut ? $"out {type} {{r}}_{index}" : $"ref (new {type}[] {{ {{{index}}} }})[0]";
    }

    private static string? Special(Member member, MethodInfo method, string receiver, string[] arguments)
    {
        if (method.Name is "op_Implicit" or "op_Explicit") return $"({Spelling.InCSharp(member.Result)})({{0}})";
        if (method.Name.Split('_', 2) is not [var verb, var name] || verb == "op") return Operators.GetValueOrDefault(method.Name);
        if (method.ReturnParameter.GetRequiredCustomModifiers().Contains(typeof(IsExternalInit))) return null;
        string[] indices = verb == "get" ? arguments : arguments[..^1];
        string place = indices.Length > 0 ? $"{receiver}[{string.Join(", ", indices)}]" : $"{receiver}.{Spelling.Identifier(name)}";
        return verb switch
        {
            "get" => Yield.IsLazy(member.Result) ? $"{place}?.Take({Yield.MostItems}).ToList()" : place,
            "set" => $"{place} = {arguments[^1]}",
            "add" => $"{place} += {arguments[^1]}",
            "remove" => $"{place} -= {arguments[^1]}",
            _ => null,
        };
    }
}
