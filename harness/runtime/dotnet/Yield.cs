// An object that a program can take from what a call gives: the result, a part of it, or each of its items.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Bindsan;

// `Source` is the index of an `out` parameter, or -1 for the result. If there is an `Item`, then `Get`
// gives a collection, and `Item` the object in each element. In `Template`, {i} is that one's index.
internal sealed record Yield(int Handle, int Source, string Template, Func<object, object?> Get)
{
    // Of a sequence, which may have no end.
    public const int MostItems = 16;

    public Func<object, object?>? Item { get; init; }

    // The single ones, and then at most one collection.
    public static Yield[] Of(Member member, Surface surface)
    {
        Type result = member.Result.IsByRef ? member.Result.GetElementType()! : member.Result;
        if (Forms.Is(result, typeof(Task<>))) result = result.GenericTypeArguments[0];
        List<Yield> all = [.. In(Forms.IsSpan(result) ? typeof(KeptSpan) : result, new Yield(0, -1, "{r}", x => x), surface)];
        for (int i = 0; i < member.Parameters.Count; ++i)
        {
            if (member.Parameters[i].IsOut) all.AddRange(In(member.Parameters[i].Type, new Yield(0, i, $"{{r}}_{i}", x => x), surface));
        }
        return [.. all.Where(yield => yield.Item is null), .. all.Where(yield => yield.Item is not null).Take(1)];
    }

    // Its code runs only when it is enumerated.
    public static bool IsLazy(Type type) => Forms.Is(type, typeof(IEnumerable<>));

    public static List<object?> FirstOf(object sequence, int most)
    {
        List<object?> items = [];
        foreach (object? item in (IEnumerable)sequence)
        {
            items.Add(item);
            if (items.Count == most) break;
        }
        return items;
    }

    private static IEnumerable<Yield> In(Type type, Yield whole, Surface surface)
    {
        if (Nullable.GetUnderlyingType(type) is { } value) return In(value, whole with { Template = whole.Template + ".Value" }, surface);
        if (surface.HandleOf(type) is { } handle)
        {
            return ItemsIn(type, typeof(IReadOnlyCollection<>), whole, surface).Prepend(whole with { Handle = handle });
        }
        if (!typeof(ITuple).IsAssignableFrom(type) && !Forms.Is(type, typeof(KeyValuePair<,>))) return ItemsIn(type, typeof(IEnumerable<>), whole, surface);
        const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance;
        return type.GetFields(Own).SelectMany(field => In(field.FieldType, whole.Part(field.Name, field.GetValue), surface))
            .Concat(type.GetProperties(Own).SelectMany(property => In(property.PropertyType, whole.Part(property.Name, property.GetValue), surface)));
    }

    private static IEnumerable<Yield> ItemsIn(Type type, Type collection, Yield whole, Surface surface)
    {
        Type? element = type.GetInterfaces().Append(type).FirstOrDefault(other => Forms.Is(other, collection))?.GenericTypeArguments[0];
        if (element is null || element == type || whole.Template.Contains("{i}")) return [];
        return In(element, new Yield(0, 0, whole.Template + ".ElementAt({i})", x => x), surface).Take(1)
            .Select(item => whole with { Handle = item.Handle, Template = item.Template, Item = item.Get });
    }

    private Yield Part(string name, Func<object, object?> get) =>
        this with { Template = $"{Template}.{name}", Get = x => Get(x) is { } whole ? get(whole) : null };
}
