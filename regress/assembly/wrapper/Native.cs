// The imports of specimen.h, and the owners of its handles.
using System;
using System.Runtime.InteropServices;

namespace Specimen;

internal abstract class Handle() : SafeHandle(IntPtr.Zero, ownsHandle: true)
{
    public override bool IsInvalid => handle == IntPtr.Zero;
}

internal sealed class TensorHandle : Handle
{
    public TensorHandle() { }

    public TensorHandle(IntPtr owned) => SetHandle(owned);

    protected override bool ReleaseHandle()
    {
        Native.sp_tensor_release(handle);
        return true;
    }
}

internal sealed class ModuleHandle : Handle
{
    protected override bool ReleaseHandle()
    {
        Native.sp_module_release(handle);
        return true;
    }
}

internal sealed class SessionHandle : Handle
{
    protected override bool ReleaseHandle()
    {
        Native.sp_session_release(handle);
        return true;
    }
}

internal struct SessionOptions(bool tracksGradients)
{
    public nuint Size = (nuint)Marshal.SizeOf<SessionOptions>();
    public int Device = 0;
    public byte TracksGradients = tracksGradients ? (byte)1 : (byte)0;
    public nuint MostElements = 0;
    public IntPtr Provider = IntPtr.Zero;
}

internal static unsafe partial class Native
{
    private const string Library = "specimen";

    public static void Check()
    {
        if (Marshal.PtrToStringUTF8(sp_last_error()) is { } message) throw new InvalidOperationException(message);
    }

    public static T Checked<T>(T result)
    {
        Check();
        return result;
    }

    public static string TakeText(IntPtr text)
    {
        Check();
        string copy = Marshal.PtrToStringUTF8(text)!;
        sp_string_free(text);
        return copy;
    }

    [UnmanagedCallersOnly]
    public static void FreeContext(IntPtr context) => GCHandle.FromIntPtr(context).Free();

    [DllImport(Library)] public static extern IntPtr sp_last_error();
    [DllImport(Library)] public static extern void sp_string_free(IntPtr text);
    [DllImport(Library)] public static extern IntPtr sp_tensor_undefined();
    [DllImport(Library)] public static extern TensorHandle sp_tensor_full(long[] sizes, nuint rank, double value, Dtype dtype);
    [DllImport(Library)] public static extern TensorHandle sp_tensor_from_values(float* values, nuint count);
    [DllImport(Library)] public static extern TensorHandle sp_tensor_wrap(IntPtr data, nuint bytes, long[] sizes, nuint rank, Dtype dtype, delegate* unmanaged<IntPtr, void> deleter, IntPtr context);
    [DllImport(Library)] public static extern IntPtr sp_tensor_alias(TensorHandle tensor);
    [DllImport(Library)] public static extern TensorHandle sp_tensor_clone(TensorHandle tensor);
    [DllImport(Library)] public static extern void sp_tensor_release(IntPtr tensor);
    [DllImport(Library)] public static extern nuint sp_tensor_numel(TensorHandle tensor);
    [DllImport(Library)] public static extern void sp_tensor_copy_to(TensorHandle tensor, float* values, nuint capacity);
    [DllImport(Library)] public static extern IntPtr sp_tensor_describe(TensorHandle tensor);
    [DllImport(Library)] public static extern TensorHandle sp_tensor_transpose(TensorHandle tensor, long dim0, long dim1);
    [DllImport(Library)] public static extern TensorHandle sp_tensor_reshape(TensorHandle tensor, long[] sizes, nuint rank);
    [DllImport(Library)] public static extern TensorHandle sp_tensor_add(TensorHandle left, TensorHandle right);
    [DllImport(Library)] public static extern TensorHandle sp_tensor_sum(TensorHandle tensor, long[]? axes, nuint count);
    [DllImport(Library)] public static extern void sp_tensor_sort(TensorHandle tensor, long dim, out TensorHandle values, out TensorHandle indices);
    [DllImport(Library)] public static extern ModuleHandle sp_linear_new(long inputs, long outputs, [MarshalAs(UnmanagedType.U1)] bool hasBias);
    [DllImport(Library)] public static extern ModuleHandle sp_sequential_new();
    [DllImport(Library)] public static extern ModuleHandle sp_custom_new(delegate* unmanaged<IntPtr, IntPtr, IntPtr> forward, delegate* unmanaged<IntPtr, void> deleter, IntPtr context);
    [DllImport(Library)] public static extern ModuleHandle sp_script_load(string path);
    [DllImport(Library)] public static extern void sp_module_release(IntPtr module);
    [DllImport(Library)] public static extern void sp_sequential_append(ModuleHandle sequence, string name, ModuleHandle layer);
    [DllImport(Library)] public static extern TensorHandle sp_module_forward(ModuleHandle module, TensorHandle input);
    [DllImport(Library)] public static extern TensorHandle sp_module_parameter(ModuleHandle module, string name);
    [DllImport(Library)] public static extern SessionHandle sp_session_new(ModuleHandle module, in SessionOptions options);
    [DllImport(Library)] public static extern TensorHandle sp_session_run(SessionHandle session, TensorHandle input);
    [DllImport(Library)] public static extern void sp_session_release(IntPtr session);
}
