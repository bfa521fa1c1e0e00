// Makes the calls of programs, inside bindsan's worker. exec/dotnet_host.cc is the other side, and decides all.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Unicode;
using System.Threading.Tasks;

namespace Bindsan;

// As in program/trace.h.
internal enum Outcome { Skipped, Ok, Error }

internal unsafe struct Answer
{
    public const int Capacity = 300;

    public long Items;
    public long Size;
    public fixed byte Text[Capacity];
}

internal static unsafe class Runner
{
    private const int MostHeldItems = 4096;

    private static readonly Variables Variables = new();
    private static readonly Request Request = new(Variables);
    private static readonly List<Member> Found = [];
    private static WrapperContext context = null!;
    private static Surface surface = null!;

    [UnmanagedCallersOnly]
    private static Outcome Load(byte* path, Services* services, Answer* answer)
    {
        try
        {
            NativeMemory.Services = *services;
            context = new WrapperContext(TextAt(path), FindLibrary);
            surface = new Surface(context);
            Preparation.Initialise(context.Types());
            Preparation.Compile(typeof(Runner).Assembly.GetTypes());
            return Outcome.Ok;
        }
        catch (Exception error)
        {
            Say(answer, error.Message);
            return Outcome.Error;
        }
    }

    // Its number for `Call`, or -1.
    [UnmanagedCallersOnly]
    private static long Find(byte* key, long compiles)
    {
        if (!surface.Members.TryGetValue(TextAt(key), out Member? member) || member.SkipReason.Length > 0) return -1;
        if (compiles != 0) Preparation.Try(() => member.Invoker(null));
        Found.Add(member);
        return Found.Count - 1;
    }

    [UnmanagedCallersOnly]
    private static void FinishLoading(long compiles)
    {
        if (compiles != 0) Preparation.CompileWrapper(context, surface);
        for (int generation = 0; generation < GC.MaxGeneration; ++generation)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Collector.Forget();
    }

    // Returns at once.
    [UnmanagedCallersOnly]
    private static void RunOnFinalizerThread(delegate* unmanaged<void> work)
    {
        Errand.Leave(work);
        GC.Collect();
        Collector.Forget();
    }

    [UnmanagedCallersOnly]
    private static Outcome Call(long* words, Answer* answer)
    {
        Request.Start(words);
        Member member = Found[(int)Request.Word()];
        int function = (int)Request.Word();
        bool describes = Request.Word() != 0;
        ReadOnlySpan<long> results = Request.Words();
        object?[] arguments = new object?[member.Parameters.Count];
        if (!ReadArguments(member, arguments)) return Outcome.Skipped;
        if (Request.Word() != 0) Variables.DropAllBut(Request.Words());
        try
        {
            object? result = Settled(member, member.Invoker(arguments));
            answer->Items = Hold(member, function, result, arguments, results);
            if (describes) Say(answer, Describe(result));
            return Outcome.Ok;
        }
        catch (Exception error)
        {
            Say(answer, $"{error.GetType().Name}: {error.Message}");
            return Outcome.Error;
        }
    }

    [UnmanagedCallersOnly]
    private static Outcome ReadSpan(long variable)
    {
        if (Variables[(int)variable] is not KeptSpan span) return Outcome.Skipped;
        NativeMemory.Services.Read((void*)span.Address, span.Bytes);
        return Outcome.Ok;
    }

    [UnmanagedCallersOnly]
    private static void DropAllBut(long* variables, long count) => Variables.DropAllBut(new ReadOnlySpan<long>(variables, (int)count));

    [UnmanagedCallersOnly]
    private static void DisposeAll(int* culprit) => Variables.DisposeAll(ref *culprit);

    [UnmanagedCallersOnly]
    private static void Collect(long isComplete) => Collector.CollectAndWait(isComplete != 0);

    [UnmanagedCallersOnly]
    private static void CollectDuringCall() => Collector.CollectDuringCall();

    [UnmanagedCallersOnly]
    private static void Forget() => Collector.Forget();

    private static string TextAt(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text)!;

    private static IntPtr FindLibrary(string name)
    {
        fixed (byte* text = Encoding.UTF8.GetBytes(name + "\0")) return NativeMemory.Services.FindLibrary(text);
    }

    private static void Say(Answer* answer, string text)
    {
        Utf8.FromUtf16(text, new Span<byte>(answer->Text, Answer.Capacity), out _, out int size);
        answer->Size = size;
    }

    // In a frame of its own, which is gone by the time of the call and so keeps nothing alive.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static bool ReadArguments(Member member, object?[] arguments)
    {
        try
        {
            for (int i = 0; i < arguments.Length; ++i)
            {
                Parameter parameter = member.Parameters[Request.Parameter = i];
                arguments[i] = (parameter.Form is { } form ? Request.Value(form) : null) ?? parameter.BoxedDefault();
            }
            return !Request.IsIncomplete;
        }
        catch (Exception)
        {
            return false; // Such as a dictionary with one key twice.
        }
    }

    private static object? Settled(Member member, object? result)
    {
        if (result is not null && Yield.IsLazy(member.Result)) return Yield.FirstOf(result, Yield.MostItems);
        if (result is not Task task) return result;
        task.GetAwaiter().GetResult();
        return member.Result.GetProperty("Result")?.GetValue(task);
    }

    // Returns the number of listed objects.
    private static int Hold(Member member, int function, object? result, object?[] arguments, ReadOnlySpan<long> names)
    {
        int count = 0;
        if (member.Yields.Length == 0) Variables.Add(result as IDisposable, -1, function, member.IsShared);
        foreach (Yield yield in member.Yields)
        {
            object? value = (yield.Source < 0 ? result : arguments[yield.Source]) is { } source ? yield.Get(source) : null;
            if (yield.Item is null)
            {
                Variables.Add(value, count < names.Length ? (int)names[count] : -1, function, member.IsShared);
                ++count;
                continue;
            }
            List<object?> items = value is null ? [] : Yield.FirstOf(value, MostHeldItems);
            foreach (object? item in items)
            {
                Variables.Add(item is null ? null : yield.Item(item), count < names.Length ? (int)names[count] : -1, function, member.IsShared);
                ++count;
            }
            return items.Count;
        }
        return 0;
    }

    // The same for the same result. An address is no part of one.
    private static string Describe(object? result) => result switch
    {
        null or IntPtr or UIntPtr => "",
        IConvertible plain => plain.ToString(CultureInfo.InvariantCulture),
        Array array => $"[{string.Join(' ', Yield.FirstOf(array, Yield.MostItems).Select(Describe))}]",
        _ => "",
    };

    private sealed class Errand(delegate* unmanaged<void> work)
    {
        ~Errand() => work();

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Leave(delegate* unmanaged<void> work) => _ = new Errand(work);
    }
}
