// Delegates that a program passes. Each returns a variable, or else one of its arguments, or else zero.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Bindsan;

internal static class Callbacks
{
    public static Form? FormOf(Type type, Forms forms)
    {
        if (!type.IsSubclassOf(typeof(MulticastDelegate))) return null;
        MethodInfo signature = type.GetMethod("Invoke")!;
        Type result = signature.ReturnType;
        Type[] parameters = [.. signature.GetParameters().Select(parameter => parameter.ParameterType)];
        if (parameters.Append(result).Any(part => part.IsByRef || part.IsByRefLike || Member.IsRaw(part))) return null;

        int echoed = Array.IndexOf(parameters, result);
        Form? returned = result != typeof(void) && forms.Of(result) is { Kind: "handle" } handle ? handle : null;
        var body = new Lazy<DynamicMethod>(() => Body(parameters, result, echoed));
        string names = string.Join(", ", parameters.Select((_, i) => $"x{i}"));
        return new Form(type, "callback", $"({Spelling.InCSharp(type)})(({names}) => {{0}})", Read)
        {
            Parts = returned is null ? [] : echoed < 0 ? [returned] : [returned, returned],
            Details = result == typeof(void) ? "{ }" : echoed < 0 ? "default" : $"x{echoed}",
        };

        object Read(Request request, Tag tag) =>
            body.Value.CreateDelegate(type, new StrongBox<object?>(request.Word() == 0 ? null : request.Value(returned!)));
    }

    private static DynamicMethod Body(Type[] parameters, Type result, int echoed)
    {
        var method = new DynamicMethod("Callback", result, [typeof(StrongBox<object>), .. parameters], typeof(Callbacks).Module, skipVisibility: true);
        ILGenerator code = method.GetILGenerator();
        if (result != typeof(void))
        {
            Label isCaptured = code.DefineLabel();
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Ldfld, typeof(StrongBox<object>).GetField(nameof(StrongBox<object>.Value))!);
            code.Emit(OpCodes.Dup);
            code.Emit(OpCodes.Brtrue, isCaptured);
            code.Emit(OpCodes.Pop);
            if (echoed < 0) code.Emit(OpCodes.Ldloc, code.DeclareLocal(result));
            else code.Emit(OpCodes.Ldarg, (short)(echoed + 1));
            code.Emit(OpCodes.Ret);
            code.MarkLabel(isCaptured);
            code.Emit(OpCodes.Unbox_Any, result);
        }
        code.Emit(OpCodes.Ret);
        return method;
    }
}
