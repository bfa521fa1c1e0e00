// One thing that C# can do with the wrapper: call a method or constructor, or read a field.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Bindsan;

// An `out` parameter has no form, and nor has an optional one that no program can make.
internal sealed record Parameter(string Name, Type Type, Form? Form, bool IsOptional, object? Default)
{
    public bool IsOut { get; init; }

    public bool IsReceiver { get; init; }

    // Metadata has null for the `default` of a struct.
    public object? BoxedDefault() =>
        Default ?? (Type.IsValueType && !Type.IsByRefLike && Nullable.GetUnderlyingType(Type) is null ? RuntimeHelpers.GetUninitializedObject(Type) : null);
}

internal sealed class Member
{
    private Invoker? invoker;

    public Member(Type owner, MemberInfo target, Surface surface)
    {
        Owner = owner;
        Target = target;
        Method = target as MethodBase;
        if (target is MethodInfo { IsStatic: false }) Parameters.Add(new Parameter("this", owner, surface.Forms.Of(owner), false, null) { IsReceiver = true });
        foreach (ParameterInfo parameter in Method?.GetParameters() ?? []) Parameters.Add(Describe(parameter, surface.Forms));
        Result = target switch { MethodInfo method => method.ReturnType, FieldInfo field => field.FieldType, _ => owner };
        SkipReason = Obstacle();
        if (SkipReason.Length == 0) Yields = Yield.Of(this, surface);
    }

    public Type Owner { get; }

    public MemberInfo Target { get; }

    public MethodBase? Method { get; }

    public List<Parameter> Parameters { get; } = [];

    public Type Result { get; }

    public string SkipReason { get; }

    public Yield[] Yields { get; } = [];

    public bool IsStatic => Target is FieldInfo or MethodInfo { IsStatic: true };

    // It gives an object that is not the caller's own.
    public bool IsShared => IsStatic && Parameters.Count == 0 && (Target is FieldInfo || Method!.IsSpecialName);

    // It has nothing to work on but the state of the process.
    public bool IsGlobal => IsStatic && Result == typeof(void) && Parameters.All(parameter => parameter.Form?.Kind is not ("handle" or "array"));

    public Invoker Invoker => invoker ??= Invokers.For(this);

    // Its name, and then the types that tell it from its overloads.
    public IEnumerable<string> Words()
    {
        yield return Target is ConstructorInfo ? "new" : Target.Name;
        Type[] arguments = Target is MethodInfo generic ? generic.GetGenericArguments() : [];
        foreach (Type type in Owner.GetGenericArguments().Concat(arguments)) yield return Spelling.AsWord(type);
        foreach (ParameterInfo parameter in Method?.GetParameters() ?? []) yield return Spelling.AsWord(parameter.ParameterType);
        if (Target.Name is "op_Implicit" or "op_Explicit") yield return Spelling.AsWord(Result);
    }

    public static bool IsRaw(Type type) =>
        type.IsPointer || type.IsFunctionPointer || type == typeof(IntPtr) || type == typeof(UIntPtr) ||
        (type.HasElementType && IsRaw(type.GetElementType()!)) || type.GenericTypeArguments.Any(IsRaw);

    private static Parameter Describe(ParameterInfo parameter, Forms forms)
    {
        Type type = parameter.ParameterType.IsByRef ? parameter.ParameterType.GetElementType()! : parameter.ParameterType;
        string name = parameter.Name ?? $"arg{parameter.Position}";
        if (parameter.IsOut && parameter.ParameterType.IsByRef) return new Parameter(name, type, null, false, null) { IsOut = true };
        object? value = parameter.HasDefaultValue ? parameter.RawDefaultValue : null;
        if (value is not null && (Nullable.GetUnderlyingType(type) ?? type) is { IsEnum: true } named) value = Enum.ToObject(named, value);
        return new Parameter(name, type, IsRaw(type) ? null : forms.Of(type), parameter.HasDefaultValue, value);
    }

    private string Obstacle()
    {
        if (Parameters.Any(parameter => IsRaw(parameter.Type) && !parameter.IsOptional) || Result.IsPointer || Result.IsFunctionPointer)
        {
            return "it works with a raw pointer or handle";
        }
        if (Target.GetCustomAttributesData().Any(IsBan)) return "C# refuses it as obsolete";
        if (Templates.Of(this) is null) return "C# has no expression for it";
        if (Result.IsByRefLike && !Forms.IsSpan(Result)) return $"no variable can hold its {Spelling.AsWord(Result)}";
        Parameter? unknown = Parameters.Find(parameter => parameter.Form is null && (parameter.Type.IsByRefLike || !(parameter.IsOut || parameter.IsOptional)));
        return unknown is null ? "" : $"no program can make a {Spelling.AsWord(unknown.Type)}";
    }

    private static bool IsBan(CustomAttributeData attribute) =>
        attribute.AttributeType == typeof(ObsoleteAttribute) && attribute.ConstructorArguments is [_, { Value: true }];
}
