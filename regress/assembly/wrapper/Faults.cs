// Members with the mistakes that real wrappers make. The library beneath them is correct.
using System;
using System.Runtime.InteropServices;
using static Specimen.Native;

namespace Specimen;

internal static unsafe partial class Native
{
    public delegate IntPtr Forward(IntPtr context, IntPtr input);

    [DllImport(Library)] public static extern nuint sp_tensor_numel(IntPtr tensor);
    [DllImport(Library)] public static extern nuint sp_tensor_numel(ModuleHandle tensor);
    [DllImport(Library)] public static extern void* sp_tensor_data(TensorHandle tensor, out nuint bytes);
    [DllImport(Library)] public static extern ModuleHandle sp_custom_new(Forward forward, delegate* unmanaged<IntPtr, void> deleter, IntPtr context);
}

public sealed unsafe partial class Tensor
{
    // The span does not keep the tensor alive.
    public ReadOnlySpan<byte> Bytes
    {
        get
        {
            void* data = sp_tensor_data(Handle, out nuint bytes);
            Check();
            return new ReadOnlySpan<byte>(data, (int)bytes);
        }
    }

    // The array may be shorter.
    public Tensor AsMatrix(long[] sizes) => new(sp_tensor_reshape(Handle, sizes ?? [1, 1], 2));

    // The index may be negative.
    public byte ByteAt(long index)
    {
        byte* data = (byte*)sp_tensor_data(Handle, out nuint bytes);
        Check();
        return index < (long)bytes ? data[index] : throw new ArgumentOutOfRangeException(nameof(index));
    }

    // The new handle is dropped.
    public void Validate() => Checked(sp_tensor_alias(Handle));

    // The error is never asked for.
    public void CopyTo(Span<float> values)
    {
        fixed (float* first = values) sp_tensor_copy_to(Handle, first, (nuint)values.Length);
    }
}

public unsafe partial class Module
{
    // A module is no tensor.
    public long Size => (long)Checked(sp_tensor_numel(Handle));

    // Nothing keeps the delegate.
    public static Module Identity(int tag = 0) =>
        new(sp_custom_new((_, input) => tag == int.MinValue ? input : input + 0, &FreeContext, GCHandle.ToIntPtr(GCHandle.Alloc(null))));
}

// The finalizer may run during Length.
public sealed class Vector(Tensor tensor)
{
    private readonly IntPtr handle = Checked(sp_tensor_alias(tensor.Handle));

    ~Vector()
    {
        if (handle != IntPtr.Zero) sp_tensor_release(handle);
    }

    public long Length => (long)Checked(sp_tensor_numel(handle));
}

// Neither member knows whether it has been disposed of.
public sealed class Matrix(Tensor tensor) : IDisposable
{
    private readonly IntPtr handle = Checked(sp_tensor_alias(tensor.Handle));

    public long Cells => (long)Checked(sp_tensor_numel(handle));

    public void Dispose() => sp_tensor_release(handle);
}
