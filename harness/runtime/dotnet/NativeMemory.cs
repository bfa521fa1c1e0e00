// Where managed values meet the memory that bindsan guards.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Bindsan;

// What the executor does for the runner. exec/dotnet_host.cc has the same struct.
internal unsafe struct Services
{
#pragma warning disable CS0649 // Native code fills them in.
    public delegate* unmanaged<byte*, IntPtr> FindLibrary;
    public delegate* unmanaged<long, long, byte*> AllocateArray;
    public delegate* unmanaged<void*, long> IsNative;
    public delegate* unmanaged<void*, long, void> Read;
#pragma warning restore CS0649
}

// A span that a call has returned, if it shows native memory. Safe C# can read it at any later time.
internal sealed record KeptSpan(IntPtr Address, long Bytes);

internal static unsafe class NativeMemory
{
    public static Services Services;

    // The same array of numbers, ending at a page that cannot be read. In the managed heap an overrun
    // would read the next object and go unseen. The collector ignores an object outside its heap.
    public static Array Guarded(Array array, int parameter)
    {
        const int Header = 24; // The lock word, the type and the length. A reference points to the type.
        int bytes = Buffer.ByteLength(array);
        byte* block = Services.AllocateArray(Header + bytes, parameter);
        if (block is null) return array;
        fixed (byte* elements = &MemoryMarshal.GetArrayDataReference(array))
        {
            new ReadOnlySpan<byte>(elements - Header + 8, Header - 8 + bytes).CopyTo(new Span<byte>(block + 8, Header - 8 + bytes));
        }
        var address = (IntPtr)(block + 8);
        return Unsafe.As<IntPtr, Array>(ref address);
    }

    public static KeptSpan? Keep<T>(ReadOnlySpan<T> span)
    {
        void* address = Unsafe.AsPointer(ref MemoryMarshal.GetReference(span));
        return Services.IsNative(address) != 0 ? new KeptSpan((IntPtr)address, (long)span.Length * Unsafe.SizeOf<T>()) : null;
    }

    public static KeptSpan? KeepWritable<T>(Span<T> span) => Keep<T>(span);
}
