// Wrappers of slab.h, with and without the care that a finalizer calls for.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Native
{
    public delegate void Deleter(IntPtr data);
    public delegate void Listener(long size);

    [DllImport("slab")] public static extern IntPtr slab_new(long bytes);
    [DllImport("slab")] public static extern IntPtr slab_unmodelled(long bytes);
    [DllImport("slab")] public static extern IntPtr slab_view(IntPtr slab);
    [DllImport("slab")] public static extern IntPtr slab_over(IntPtr data, nuint count, Deleter? deleter);
    [DllImport("slab")] public static extern IntPtr slab_copy_of(IntPtr data, nuint count, Deleter deleter);
    [DllImport("slab")] public static extern void slab_release(IntPtr slab);
    // Such an import has a stub, to which a wrapper could jump.
    [DllImport("slab", SetLastError = true)] public static extern long slab_sum(IntPtr slab);
    [DllImport("slab")] public static extern long slab_sum(SafeSlab slab);
    [DllImport("slab")] public static extern long slab_sum_with(IntPtr slab, IntPtr other);
    [DllImport("slab"), SuppressGCTransition] public static extern long slab_size(IntPtr slab);
    [DllImport("slab")] public static extern long slab_count();
    [DllImport("slab")] public static extern void slab_set_listener(Listener listener);
    [DllImport("slab")] public static extern void slab_notify(IntPtr slab);
}

sealed class Slab(IntPtr handle)
{
    public static readonly object Gate = new();

    ~Slab()
    {
        lock (Gate) Native.slab_release(handle);
    }

    // Small enough that the compiler gives it no frame pointer, and with no tail call.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Slab Of(long bytes) => Keep(Make(bytes), bytes);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Slab Make(long bytes) => new(Native.slab_new(bytes));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static Slab Keep(Slab slab, long bytes)
    {
        BytesMade += bytes;
        return slab;
    }

    public static long BytesMade { get; private set; }

    public IntPtr Handle => handle;

    public long CarelessSum() => Native.slab_sum(handle); // careless

    // `this` is dead already while the view is made.
    public long CarelessSumWithView(Slab other) => Native.slab_sum_with(handle, other.View().Handle);

    public Slab View() => After(new Slab(Native.slab_view(handle)));

    public long Sum() => After(Native.slab_sum(handle));

    public long Size() => After(Native.slab_size(handle));

    public void Notify()
    {
        Native.slab_notify(handle);
        GC.KeepAlive(this);
    }

    T After<T>(T result)
    {
        GC.KeepAlive(this);
        return result;
    }
}

sealed class SafeSlab : SafeHandle
{
    public SafeSlab(long bytes) : base(IntPtr.Zero, ownsHandle: true) => SetHandle(Native.slab_new(bytes));

    public override bool IsInvalid => handle == IntPtr.Zero;

    protected override bool ReleaseHandle()
    {
        Native.slab_release(handle);
        return true;
    }
}
