// The public API of a wrapper: the types whose objects programs hold, and all members.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Bindsan;

internal sealed class Surface
{
    private const BindingFlags Declared = BindingFlags.Public | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;
    private const int DeepestGeneric = 4;

    // What stands for a type parameter that has no class as its constraint.
    private static readonly Type[] Elements = [typeof(float), typeof(long), typeof(byte)];

    private readonly Assembly wrapper;
    private readonly ILookup<string, Type> byName;
    private readonly Dictionary<Type, int> numbers = [];
    private readonly Queue<Type> unlisted = [];

    public Surface(WrapperContext context)
    {
        wrapper = context.Wrapper;
        Forms = new Forms(this);
        Type[] visible = [.. context.Types().Where(type => type.IsVisible && Spelling.IsIdentifier(Spelling.BareName(type)))];
        byName = visible.ToLookup(Spelling.BareName);
        foreach (Type type in (Type[])[typeof(object), typeof(KeptSpan), typeof(IDisposable)]) Add(type);
        ListAll(visible.Where(type => !type.IsGenericType));
        // The instances that the wrapper itself mentions are the ones that it is meant for.
        Type[] unused = [.. visible.Where(type => type.IsGenericType && !Handles.Any(handle => Forms.Is(handle, type)))];
        ListAll(unused.SelectMany(type => Instances(type, type.GetGenericArguments(), type.MakeGenericType)));
    }

    public Forms Forms { get; }

    // The first is `object`, and the second stands for every span.
    public List<Type> Handles { get; } = [];

    // By key: "Type.Method", and then "$" and a word for each type that tells it from its overloads.
    public Dictionary<string, Member> Members { get; } = [];

    // Why those of these keys could not even be read.
    public Dictionary<string, string> Unreadable { get; } = [];

    public int? HandleOf(Type type)
    {
        if (numbers.TryGetValue(type, out int number)) return number;
        bool isObject = type.Assembly == wrapper && type.IsVisible && !type.HasElementType && !type.IsEnum && !type.IsByRefLike &&
                        !type.ContainsGenericParameters && !type.IsSubclassOf(typeof(Delegate)) && !type.IsSubclassOf(typeof(Attribute));
        if (!isObject || DepthOf(type) > DeepestGeneric) return null;
        number = Add(type);
        if (type.BaseType is { } parent) HandleOf(parent);
        foreach (Type contract in type.GetInterfaces()) HandleOf(contract);
        return number;
    }

    // With as much of what is around it as tells it from the wrapper's other types.
    public string NameOf(Type type)
    {
        string name = Spelling.BareName(type);
        string PathOf(Type other) => other.DeclaringType is { } around ? $"{PathOf(around)}.{Spelling.BareName(other)}" : $".{other.Namespace}.{Spelling.BareName(other)}";
        string path = PathOf(type);
        string[] others = [.. byName[name].Select(PathOf).Where(other => other != path)];
        int start = path.Length - name.Length - 1;
        while (start > 1 && others.Any(other => other.EndsWith(path[start..], StringComparison.Ordinal))) start = path.LastIndexOf('.', start - 1);
        return path[start..].TrimStart('.');
    }

    private static int DepthOf(Type type) =>
        type.HasElementType ? 1 + DepthOf(type.GetElementType()!) : 1 + type.GenericTypeArguments.Select(DepthOf).DefaultIfEmpty().Max();

    private static List<T> Instances<T>(T definition, Type[] parameters, Func<Type[], T> instantiate)
    {
        if (parameters.Length == 0) return [definition];
        List<T> instances = [];
        foreach (Type element in parameters.Length == 1 ? Elements : Elements[..1])
        {
            try
            {
                T instance = instantiate([.. parameters.Select(parameter => parameter.GetGenericParameterConstraints().FirstOrDefault(bound => !bound.IsAssignableFrom(element) && !bound.ContainsGenericParameters) ?? element)]);
                if (!instances.Contains(instance)) instances.Add(instance);
            }
            catch (ArgumentException)
            {
                // It does not meet a constraint.
            }
        }
        return instances;
    }

    private int Add(Type type)
    {
        Handles.Add(type);
        if (type.Assembly == wrapper || type == typeof(IDisposable)) unlisted.Enqueue(type);
        return numbers[type] = Handles.Count - 1;
    }

    private void ListAll(IEnumerable<Type> types)
    {
        foreach (Type type in types)
        {
            if (type.IsAbstract && type.IsSealed) unlisted.Enqueue(type);
            else HandleOf(type);
        }
        while (unlisted.TryDequeue(out Type? type)) List(type);
    }

    private void List(Type type)
    {
        string owner = NameOf(type);
        IEnumerable<MemberInfo> members = type.GetMembers(Declared).OrderBy(member => member.MetadataToken);
        bool inheritsDispose = type.BaseType is { } parent && parent.Assembly == wrapper && typeof(IDisposable).IsAssignableFrom(parent);
        if (!type.IsValueType && typeof(IDisposable).IsAssignableFrom(type) && !inheritsDispose && type.GetMethod("Dispose", Declared, []) is null)
        {
            members = members.Append(typeof(IDisposable).GetMethod("Dispose")!);
        }
        foreach (MemberInfo member in members.Where(member => member is ConstructorInfo || Spelling.IsIdentifier(member.Name)))
        {
            try
            {
                List(type, owner, member);
            }
            catch (Exception error) when (WrapperContext.IsLoadFailure(error))
            {
                Unreadable[$"{owner}.{member.Name.Replace(".ctor", "new")}$unreadable"] = error.Message.Split(',')[0].ReplaceLineEndings(" ");
            }
        }
    }

    private void List(Type type, string owner, MemberInfo member)
    {
        List<MemberInfo> targets = member switch
        {
            MethodInfo { IsStatic: true, IsAbstract: true } => [],
            MethodInfo method => Instances<MemberInfo>(method, method.GetGenericArguments(), method.MakeGenericMethod),
            ConstructorInfo { IsStatic: false } when !type.IsAbstract => [member],
            FieldInfo { IsStatic: true, IsLiteral: false } field when HandleOf(field.FieldType) is not null => [member],
            _ => [],
        };
        if (targets.Count == 0 && member is MethodInfo { IsGenericMethod: true }) Unreadable[$"{owner}.{member.Name}$generic"] = "no type is known to meet its constraints";
        foreach (MemberInfo target in targets)
        {
            var listed = new Member(type, target, this);
            string key = $"{owner}.{string.Join('$', listed.Words())}";
            while (!Members.TryAdd(key, listed)) key += "$_";
        }
    }
}
