// Compiles a call of a member. Reflection cannot pass a span, and would keep every argument alive.
using System;
using System.Reflection;
using System.Reflection.Emit;

namespace Bindsan;

// Empties `arguments` before the call, and puts the values of `out` parameters there after it. Given
// null it does nothing, which is the way to have it compiled.
internal delegate object? Invoker(object?[]? arguments);

internal static class Invokers
{
    private static readonly MethodInfo Clear = typeof(Array).GetMethod(nameof(Array.Clear), [typeof(Array)])!;

    public static Invoker For(Member member)
    {
        var method = new DynamicMethod("Program", typeof(object), [typeof(object[])], typeof(Invokers).Module, skipVisibility: true);
        ILGenerator code = method.GetILGenerator();
        Label start = code.DefineLabel();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Brtrue, start);
        code.Emit(OpCodes.Ldnull);
        code.Emit(OpCodes.Ret);
        code.MarkLabel(start);
        ParameterInfo[] declared = member.Method?.GetParameters() ?? [];
        int first = member.Parameters.Count - declared.Length;
        var places = new LocalBuilder[member.Parameters.Count];
        for (int i = 0; i < places.Length; ++i)
        {
            Parameter parameter = member.Parameters[i];
            if (!parameter.IsOut) Load(code, parameter, i);
            if (i < first || !declared[i - first].ParameterType.IsByRef) continue;
            places[i] = code.DeclareLocal(parameter.Type);
            if (!parameter.IsOut) code.Emit(OpCodes.Stloc, places[i]);
            code.Emit(OpCodes.Ldloca, places[i]);
        }
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Call, Clear);
        Call(code, member);
        Box(code, member.Result);
        for (int i = 0; i < places.Length; ++i)
        {
            if (!member.Parameters[i].IsOut) continue;
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Ldc_I4, i);
            code.Emit(OpCodes.Ldloc, places[i]);
            Box(code, places[i].LocalType);
            code.Emit(OpCodes.Stelem_Ref);
        }
        code.Emit(OpCodes.Ret);
        return method.CreateDelegate<Invoker>();
    }

    private static void Load(ILGenerator code, Parameter parameter, int index)
    {
        Type type = parameter.Type;
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Ldc_I4, index);
        code.Emit(OpCodes.Ldelem_Ref);
        if (Forms.IsSpan(type))
        {
            Type array = type.GenericTypeArguments[0].MakeArrayType();
            code.Emit(OpCodes.Castclass, array);
            code.Emit(OpCodes.Newobj, type.GetConstructor([array])!);
        }
        else if (type.IsValueType && !parameter.IsReceiver)
        {
            code.Emit(OpCodes.Unbox_Any, type);
        }
        else if (!type.IsPointer)
        {
            code.Emit(type.IsValueType ? OpCodes.Unbox : OpCodes.Castclass, type);
        }
    }

    private static void Call(ILGenerator code, Member member)
    {
        if (member.Target is FieldInfo field) code.Emit(OpCodes.Ldsfld, field);
        if (member.Target is ConstructorInfo constructor) code.Emit(OpCodes.Newobj, constructor);
        if (member.Target is MethodInfo method) code.Emit(method.IsStatic || member.Owner.IsValueType ? OpCodes.Call : OpCodes.Callvirt, method);
    }

    private static void Box(ILGenerator code, Type type)
    {
        if (type.IsByRef)
        {
            type = type.GetElementType()!;
            code.Emit(OpCodes.Ldobj, type);
        }
        if (type == typeof(void))
        {
            code.Emit(OpCodes.Ldnull);
        }
        else if (Forms.IsSpan(type))
        {
            string keep = Forms.Is(type, typeof(Span<>)) ? nameof(NativeMemory.KeepWritable) : nameof(NativeMemory.Keep);
            code.Emit(OpCodes.Call, typeof(NativeMemory).GetMethod(keep)!.MakeGenericMethod(type.GenericTypeArguments));
        }
        else if (type.IsValueType)
        {
            code.Emit(OpCodes.Box, type);
        }
    }
}
