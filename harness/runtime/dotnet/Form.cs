// A form says how a value of a program becomes a .NET value, and how C# writes the same.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text;

namespace Bindsan;

internal delegate object? ValueReader(Request request, Tag tag);

// `Kind`, `Template` and `Details` are as api/assembly_model.h describes them.
internal sealed record Form(Type Type, string Kind, string Template, ValueReader Read)
{
    public string Details { get; init; } = "";

    // Of an array, a struct or a callback.
    public Form[] Parts { get; init; } = [];

    // For a type that is made from this form's.
    public Form Into(Type type, string template, Func<object?, object?> convert) =>
        this with { Type = type, Template = template.Replace("{0}", Template), Read = (request, tag) => convert(Read(request, tag)) };
}

internal sealed class Forms(Surface surface)
{
    private static readonly Dictionary<Type, (long Min, long Max, Func<long, object> Box)> Integers = new()
    {
        [typeof(sbyte)] = (sbyte.MinValue, sbyte.MaxValue, n => (sbyte)n),
        [typeof(byte)] = (0, byte.MaxValue, n => (byte)n),
        [typeof(short)] = (short.MinValue, short.MaxValue, n => (short)n),
        [typeof(ushort)] = (0, ushort.MaxValue, n => (ushort)n),
        [typeof(char)] = (0, char.MaxValue, n => (char)n),
        [typeof(int)] = (int.MinValue, int.MaxValue, n => (int)n),
        [typeof(uint)] = (0, uint.MaxValue, n => (uint)n),
        [typeof(long)] = (long.MinValue, long.MaxValue, n => n),
        [typeof(ulong)] = (0, long.MaxValue, n => (ulong)n),
    };

    private static readonly Dictionary<Type, Func<double, object>> Reals = new()
    {
        [typeof(double)] = x => x,
        [typeof(float)] = x => (float)x,
        [typeof(Half)] = x => (Half)x,
    };

    private readonly Dictionary<Type, Form?> known = [];

    // Null if no program can make one.
    public Form? Of(Type type)
    {
        if (known.TryGetValue(type, out Form? form)) return form;
        known[type] = null; // A delegate may mention itself.
        return known[type] = Scalar(type) ?? Library(type) ?? Collection(type) ?? Record(type) ?? Stream(type) ?? Callbacks.FormOf(type, this);
    }

    public static bool IsSpan(Type type) => Is(type, typeof(Span<>)) || Is(type, typeof(ReadOnlySpan<>));

    public static bool Is(Type type, Type definition) => type.IsGenericType && type.GetGenericTypeDefinition() == definition;

    private static string Cast(Type type) => $"({Spelling.InCSharp(type)})";

    private static string New(Type type) => $"new {Spelling.InCSharp(type)}({{0}})";

    private Form? Scalar(Type type)
    {
        if (Nullable.GetUnderlyingType(type) is { } value) return Of(value)?.Into(type, Cast(type) + "({0})", x => x);
        if (type == typeof(bool)) return new Form(type, "bool", "{0}", (request, _) => request.Word() != 0);
        if (type == typeof(string)) return new Form(type, "string", "{0}", (request, _) => Encoding.UTF8.GetString(request.Bytes()));
        if (type == typeof(StringBuilder)) return Of(typeof(string))!.Into(type, New(type), text => new StringBuilder((string?)text));
        if (type == typeof(Index)) return Of(typeof(int))!.Into(type, Cast(type) + "({0})", n => (Index)(int)n!);
        if (Reals.TryGetValue(type, out var round))
        {
            string template = type == typeof(double) ? "{0}" : Cast(type) + "({0})";
            return new Form(type, "float", template, (request, _) => round(BitConverter.Int64BitsToDouble(request.Word())));
        }
        if (!Integers.TryGetValue(type, out var integer)) return null;
        string literal = type == typeof(int) ? "{0}" : type == typeof(long) ? "{0}L" : Cast(type) + "{0}";
        return new Form(type, "int", literal, (request, _) => integer.Box(request.Word()))
        {
            Details = string.Create(CultureInfo.InvariantCulture, $"{integer.Min},{integer.Max}"),
        };
    }

    private Form? Library(Type type)
    {
        if (type.IsEnum && type.GetFields().Any(field => field.IsLiteral))
        {
            return new Form(type, "enum", "{0}", (request, _) => Enum.ToObject(type, request.Word()));
        }
        return surface.HandleOf(type) is { } handle ? new Form(type, "handle", "{0}", (request, _) => request.Variable()) { Details = $"{handle}" } : null;
    }

    private Form? Collection(Type type)
    {
        if (type.IsSZArray) return Of(type.GetElementType()!) is { } item ? ArrayOf(item) : null;
        if (type.IsArray) return Of(type.GetElementType()!.MakeArrayType()) is { } row ? OneRowOf(type, row) : null;
        if (type == typeof(Array)) return Of(typeof(float[]))!.Into(type, Cast(type) + "{0}", x => x);
        Type[] arguments = type.GetGenericArguments();
        if (arguments.Length is 0 or > 2 || arguments.Any(argument => argument.IsByRefLike)) return null;
        Type element = arguments.Length == 1 ? arguments[0] : typeof(KeyValuePair<,>).MakeGenericType(arguments);
        Type array = element.MakeArrayType();
        // The invoker makes a span of the array, since no span can be boxed.
        if (IsSpan(type) || type.IsAssignableFrom(array)) return Of(array)?.Into(type, Cast(type) + "{0}", x => x);
        Type concrete = arguments.Length == 2 && type.IsInterface ? typeof(Dictionary<,>).MakeGenericType(arguments) : type;
        ConstructorInfo? constructor = concrete.GetConstructor([array]);
        if (constructor is null || concrete.IsByRefLike || !type.IsAssignableFrom(concrete) || typeof(ITuple).IsAssignableFrom(type)) return null;
        return Of(array)?.Into(type, Cast(type) + New(concrete), items => constructor.Invoke([items]));
    }

    private static Form ArrayOf(Form item)
    {
        return new Form(item.Type.MakeArrayType(), "array", "{0}", Read) { Parts = [item] };

        object Read(Request request, Tag tag)
        {
            // The content of a file.
            if (tag == Tag.Text) return NativeMemory.Guarded(request.Bytes().ToArray(), request.Parameter);
            var array = Array.CreateInstance(item.Type, (int)request.Word());
            for (int i = 0; i < array.Length; ++i) array.SetValue(request.Value(item), i);
            return item.Type.IsPrimitive ? NativeMemory.Guarded(array, request.Parameter) : array;
        }
    }

    private static Form OneRowOf(Type type, Form row)
    {
        int rank = type.GetArrayRank();
        string template = $"new {Spelling.InCSharp(type)} {string.Concat(Enumerable.Repeat("{ ", rank))}{{1}}{string.Concat(Enumerable.Repeat(" }", rank))}";
        return row.Into(type, template, value =>
        {
            var items = (Array)value!;
            int[] place = [.. Enumerable.Repeat(1, rank - 1), items.Length];
            var array = Array.CreateInstance(type.GetElementType()!, place);
            for (Array.Clear(place); place[^1] < items.Length; ++place[^1]) array.SetValue(items.GetValue(place[^1]), place);
            return array;
        });
    }

    private Form? Record(Type type)
    {
        bool isRecord = typeof(ITuple).IsAssignableFrom(type) || Is(type, typeof(KeyValuePair<,>)) || type == typeof(Complex) || type == typeof(Range);
        if (!isRecord || type.GetConstructors() is not [var constructor]) return null;
        Form[] fields = [.. constructor.GetParameters().Select(field => Of(field.ParameterType)).OfType<Form>()];
        if (fields.Length != constructor.GetParameters().Length) return null;
        string start = Is(type, typeof(ValueTuple<,>)) ? "" : "new " + Spelling.InCSharp(type);
        return new Form(type, "struct", start + "({0})", Read) { Parts = fields };

        object Read(Request request, Tag tag)
        {
            object?[] values = new object?[request.Word()];
            for (int i = 0; i < values.Length; ++i) values[i] = request.Value(fields[i]);
            return constructor.Invoke(values);
        }
    }

    // Each holds the content of a file, or takes what is written.
    private Form? Stream(Type type)
    {
        Type concrete = type == typeof(TextWriter) ? typeof(StreamWriter) : type == typeof(TextReader) ? typeof(StreamReader) : type;
        if (!concrete.IsAbstract && concrete.GetConstructor([typeof(Stream)]) is { } over)
        {
            return Of(typeof(Stream))!.Into(type, Cast(type) + New(concrete), stream => over.Invoke([stream]));
        }
        if (type != typeof(Stream)) return null;
        return new Form(type, "content", "StreamOf({0})", (request, _) =>
        {
            var stream = new MemoryStream();
            stream.Write(request.Bytes());
            stream.Position = 0;
            return stream;
        });
    }
}
