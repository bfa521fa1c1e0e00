// What becomes of the delegates and arrays that the host lends to the binding.
using System;
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Bindsan;

internal static class LentDelegates
{
    private delegate void NoDelegate();

    private static readonly ConcurrentDictionary<IntPtr, WeakReference> ByPointer = new();

    // Zero if the pointer is not a delegate's.
    public static int Track(IntPtr pointer)
    {
        // For a pointer that was made from a delegate, the runtime gives that one back.
        Delegate lent = Marshal.GetDelegateForFunctionPointer(pointer, typeof(NoDelegate));
        if (lent is NoDelegate) return 0;
        // An object that waits for its finalizer still keeps its delegates.
        ByPointer[pointer] = new WeakReference(lent, trackResurrection: true);
        return 1;
    }

    public static int IsCollected(IntPtr pointer) =>
        ByPointer.TryGetValue(pointer, out WeakReference? lent) && !lent.IsAlive ? 1 : 0;
}

// The collector updates a reference into an array when it moves that array. Only a stack can hold
// such a reference, so each has a thread.
internal sealed unsafe class LentArray
{
    private const int StackBytes = 256 << 10;

    private readonly SemaphoreSlim asked = new(0);
    private readonly SemaphoreSlim answered = new(0);
    private IntPtr address;
    private bool isDropped;

    // The array must be pinned during this call. Memory outside the heap never moves.
    public static IntPtr Follow(IntPtr address)
    {
        LentArray array = new();
        new Thread(() => array.Hold(ref *(byte*)address), StackBytes) { IsBackground = true }.Start();
        array.answered.Wait();
        return GCHandle.ToIntPtr(GCHandle.Alloc(array));
    }

    public static IntPtr AddressOf(IntPtr followed)
    {
        var array = (LentArray)GCHandle.FromIntPtr(followed).Target!;
        array.asked.Release();
        array.answered.Wait();
        return array.address;
    }

    public static void Drop(IntPtr followed)
    {
        GCHandle handle = GCHandle.FromIntPtr(followed);
        var array = (LentArray)handle.Target!;
        handle.Free();
        array.isDropped = true;
        array.asked.Release();
    }

    // An unoptimised method would keep its pin.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static IntPtr Locate(ref byte element)
    {
        fixed (byte* place = &element) return (IntPtr)place;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Hold(ref byte element)
    {
        while (!isDropped)
        {
            address = Locate(ref element);
            answered.Release();
            asked.Wait();
        }
    }
}
