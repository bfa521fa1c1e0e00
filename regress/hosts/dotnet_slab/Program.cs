// A .NET host of slab.h. Usage: SlabHost LIBRARY SCENARIO
// The tests find its lines by their comments.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

// As xunit has it.
[AttributeUsage(AttributeTargets.Method)]
sealed class FactAttribute : Attribute;

sealed class Farewell
{
    ~Farewell() => Console.WriteLine("finalized");
}

static class Program
{
    static readonly List<object> Kept = [];

    static void Main(string[] arguments)
    {
        NativeLibrary.SetDllImportResolver(typeof(Native).Assembly, (_, _, _) => NativeLibrary.Load(arguments[0]));
        typeof(Program).GetMethod(arguments[1])!.Invoke(null, null);
    }

    public static void Careless()
    {
        Console.WriteLine(Slab.Of(3).CarelessSum());
        Console.WriteLine(Slab.Of(4).CarelessSum());
        Console.WriteLine(Slab.Of(5).CarelessSumWithView(Slab.Of(6)));
    }

    public static void CarelessWithUnmodelled() => Console.WriteLine(new Slab(Native.slab_unmodelled(3)).CarelessSum());

    [Fact]
    public static void CarelessTest() => Task.Run(() => Console.WriteLine(Slab.Of(3).CarelessSum())).Wait();

    public static void Careful()
    {
        long total = 0;
        for (int i = 0; i < 5000; ++i)
            total += Slab.Of(3).View().Sum() + Slab.Of(4).Size() + Native.slab_sum(new SafeSlab(5));
        Console.WriteLine(total);
    }

    // What was held back must be released in the end.
    public static void Patient()
    {
        for (int i = 0; i < 1000; ++i) Slab.Of(3).Sum();
        for (int round = 0; round < 600 && Native.slab_count() > 0; ++round)
        {
            for (int i = 0; i < 100; ++i) Slab.Of(3);
            Thread.Sleep(50);
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine(Native.slab_count());
    }

    // Each finalizer waits for the lock.
    public static void Locked()
    {
        lock (Slab.Gate) Console.WriteLine(Slab.Of(3).Sum() + Slab.Of(4).Sum() + Slab.Of(5).Sum());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static byte[] ArrayAfterGarbage()
    {
        for (int i = 0; i < 100; ++i) GC.KeepAlive(new byte[100]);
        return [1, 2, 3];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static unsafe Slab OverFixed(byte[] array)
    {
        fixed (byte* data = array) return new(Native.slab_over((IntPtr)data, 3, null)); // unpinned
    }

    public static void Unpinned()
    {
        byte[] array = ArrayAfterGarbage();
        Kept.Add(array);
        OverFixed(array).Sum();
    }

    static Slab Lend(Func<IntPtr, nuint, Native.Deleter, IntPtr> make)
    {
        GCHandle pin = GCHandle.Alloc(ArrayAfterGarbage(), GCHandleType.Pinned);
        Native.Deleter deleter = _ => pin.Free();
        Kept.Add(deleter);
        return new(make(pin.AddrOfPinnedObject(), 3, deleter));
    }

    public static void Pinned() => Console.WriteLine(Lend(Native.slab_over).Sum() + Lend(Native.slab_copy_of).Sum());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Listen(string word, bool keepsListener)
    {
        Native.Listener listener = size => Console.WriteLine(word + size);
        if (keepsListener) Kept.Add(listener);
        Native.slab_set_listener(listener); // listener
    }

    public static void DroppedListener()
    {
        Listen("heard ", keepsListener: false);
        Slab.Of(3).Notify();
        Console.WriteLine("done");
    }

    public static void KeptListener()
    {
        Listen("heard ", keepsListener: true);
        Slab.Of(3).Notify();
    }

    public static void Leaky()
    {
        for (int i = 0; i < 10; ++i)
        {
            Kept.Add(Slab.Of(4)); // small
            Kept.Add(Slab.Of(80_000)); // large
        }
        Kept.Add(Slab.Of(700)); // middle
        Slab.Of(5000); // dropped
        _ = new Farewell();
    }
}
