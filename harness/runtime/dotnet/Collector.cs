// Collects the objects that a program has dropped, and has their finalizers run.
using System;
using System.Threading;

namespace Bindsan;

internal static class Collector
{
    // A finalizer may need a lock that the running call holds.
    private const int PatienceMilliseconds = 250;

    private static readonly SemaphoreSlim Asked = new(0, 1);
    private static readonly ManualResetEventSlim Finished = new(true, spinCount: 0);
    private static Thread? waiter;
    private static int collectionsBefore;

    // No object that is alive now matters any more.
    public static void Forget() => collectionsBefore = GC.CollectionCount(0);

    public static void CollectAndWait(bool isComplete)
    {
        Collect(isComplete);
        GC.WaitForPendingFinalizers();
    }

    public static void CollectDuringCall()
    {
        if (!Finished.IsSet) return;
        Collect(isComplete: false);
        if (waiter is null) (waiter = new Thread(Wait) { IsBackground = true, Name = ".NET waiter" }).UnsafeStart();
        Finished.Reset();
        Asked.Release();
        Finished.Wait(PatienceMilliseconds);
    }

    // Each collection since then has made the survivors a generation older. One of the oldest takes
    // hundreds of times as long, so it is only for when no object may be left.
    private static void Collect(bool isComplete) =>
        GC.Collect(Math.Min(GC.CollectionCount(0) - collectionsBefore, isComplete ? GC.MaxGeneration : 1), GCCollectionMode.Forced, blocking: true);

    private static void Wait()
    {
        while (true)
        {
            Asked.Wait();
            GC.WaitForPendingFinalizers();
            Finished.Set();
        }
    }
}
