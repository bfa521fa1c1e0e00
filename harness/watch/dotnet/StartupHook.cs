// Hands the preloaded library what only managed code can do. preload/dotnet.h is the other side.
using System;
using System.Collections.Generic;
using System.Runtime;
using System.Runtime.InteropServices;
using Bindsan;

// The runtime looks for this name, outside any namespace.
internal static class StartupHook
{
    private enum Collection : byte { Young, Full, Compacting }

    private delegate void Attach(IntPtr[] functions);
    private delegate void Exclude(string? function);
    private delegate int Describe(IntPtr buffer, int size);
    private delegate void Collect(Collection collection);
    private delegate int Count();
    private delegate void Wait();
    private delegate int Ask(IntPtr pointer);
    private delegate IntPtr Map(IntPtr pointer);
    private delegate void Tell(IntPtr pointer);

    private static readonly List<Delegate> HandedOut = new();

    public static void Initialize()
    {
        // A child process may have kept this hook and lost the library.
        if (Find<Attach>("bindsan_watch_attach_dotnet") is not { } attach) return;
        Exclude exclude = Find<Exclude>("bindsan_watch_exclude_from_dotnet")!;
        FastImports.Report(function => exclude(function));
        attach(new[]
        {
            HandOut<Describe>(Stacks.Describe),
            HandOut<Collect>(Run),
            HandOut<Count>(() => GC.CollectionCount(0)),
            HandOut<Wait>(GC.WaitForPendingFinalizers),
            HandOut<Ask>(LentDelegates.Track),
            HandOut<Ask>(LentDelegates.IsCollected),
            HandOut<Map>(LentArray.Follow),
            HandOut<Map>(LentArray.AddressOf),
            HandOut<Tell>(LentArray.Drop),
        });
    }

    private static void Run(Collection collection)
    {
        bool compacts = collection == Collection.Compacting;
        if (compacts) GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect(collection == Collection.Young ? 1 : GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacts);
    }

    private static IntPtr HandOut<T>(T function) where T : Delegate
    {
        HandedOut.Add(function);
        return Marshal.GetFunctionPointerForDelegate(function);
    }

    private static T? Find<T>(string name) where T : Delegate
    {
        IntPtr address = dlsym(IntPtr.Zero, name);
        return address == IntPtr.Zero ? null : Marshal.GetDelegateForFunctionPointer<T>(address);
    }

    [DllImport("libdl.so.2")]
    private static extern IntPtr dlsym(IntPtr library, string name);
}
