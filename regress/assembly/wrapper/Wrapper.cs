// A correct wrapper of the specimen, with a member of each shape that C# has.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using static Specimen.Native;

namespace Specimen;

public enum Dtype { Float32, Float64, Int64, UInt8 }

public sealed unsafe partial class Tensor : IDisposable
{
    internal Tensor(TensorHandle handle) => Handle = Checked(handle);

    public Tensor(ReadOnlySpan<float> values)
    {
        fixed (float* first = values) Handle = Checked(sp_tensor_from_values(first, (nuint)values.Length));
    }

    public long Count => (long)Checked(sp_tensor_numel(Handle));

    internal TensorHandle Handle { get; }

    public float this[int index] => ToArray()[index];

    public static Tensor Full(long[] sizes, double value, Dtype dtype = Dtype.Float32) => new(sp_tensor_full(sizes, (nuint)sizes.Length, value, dtype));

    public static Tensor Over<T>(T[] items, Dtype? dtype = null) where T : unmanaged
    {
        long[] sizes = [items.Length];
        var pin = GCHandle.Alloc(items, GCHandleType.Pinned);
        return new(sp_tensor_wrap(pin.AddrOfPinnedObject(), (nuint)(items.Length * sizeof(T)), sizes, 1, dtype ?? Dtype.UInt8, &FreeContext, GCHandle.ToIntPtr(pin)));
    }

    // Safe only if the caller is right, so nothing may call it with a made-up number.
    public static Tensor Adopt(IntPtr handle) => new(new TensorHandle(handle));

    public static Tensor operator +(Tensor left, Tensor right) => new(sp_tensor_add(left.Handle, right.Handle));

    public static implicit operator Tensor(float value) => new([value]);

    public Tensor Clone() => new(sp_tensor_clone(Handle));

    public Tensor Reshape(params long[] sizes) => new(sp_tensor_reshape(Handle, sizes, (nuint)sizes.Length));

    public Tensor Reshape((long Rows, long Columns) size) => Reshape(size.Rows, size.Columns);

    public Tensor Transpose(long dim0 = 0, long dim1 = -1) => new(sp_tensor_transpose(Handle, dim0, dim1));

    public Tensor Sum(List<long>? axes = null) => new(sp_tensor_sum(Handle, axes?.ToArray(), (nuint)(axes?.Count ?? 0)));

    public (Tensor Values, Tensor Indices) Sort(long dim)
    {
        sp_tensor_sort(Handle, dim, out TensorHandle values, out TensorHandle indices);
        return (new(values), new(indices));
    }

    public float[] ToArray()
    {
        float[] values = new float[Count];
        fixed (float* first = values) sp_tensor_copy_to(Handle, first, (nuint)values.Length);
        return Checked(values);
    }

    public override string ToString() => TakeText(sp_tensor_describe(Handle));

    public void Dispose() => Handle.Dispose();
}

public unsafe partial class Module : IDisposable
{
    internal Module(ModuleHandle handle) => Handle = Checked(handle);

    internal ModuleHandle Handle { get; }

    public static Module Linear(long inFeatures, long outFeatures, bool hasBias = true) => new(sp_linear_new(inFeatures, outFeatures, hasBias));

    public static Module Load(string path) => new(sp_script_load(path ?? throw new ArgumentNullException(nameof(path))));

    public static Module Of(Func<Tensor, Tensor> forward) => new(sp_custom_new(&CallForward, &FreeContext, GCHandle.ToIntPtr(GCHandle.Alloc(forward))));

    public Tensor Forward(Tensor input) => new(sp_module_forward(Handle, input.Handle));

    public bool TryGetParameter(string name, out Tensor? parameter)
    {
        TensorHandle found = Checked(sp_module_parameter(Handle, name ?? throw new ArgumentNullException(nameof(name))));
        parameter = found.IsInvalid ? null : new Tensor(found);
        return parameter is not null;
    }

    public IEnumerable<Tensor> Parameters()
    {
        foreach (string name in new[] { "weight", "bias" })
        {
            if (TryGetParameter(name, out Tensor? parameter)) yield return parameter!;
        }
    }

    public void Dispose()
    {
        Handle.Dispose();
        GC.SuppressFinalize(this);
    }

    [UnmanagedCallersOnly]
    private static IntPtr CallForward(IntPtr context, IntPtr input)
    {
        using var owned = new TensorHandle(input);
        try
        {
            var forward = (Func<Tensor, Tensor>)GCHandle.FromIntPtr(context).Target!;
            return Checked(sp_tensor_alias(forward(new Tensor(sp_tensor_clone(owned))).Handle));
        }
        catch (Exception)
        {
            return sp_tensor_undefined();
        }
    }
}

public sealed class Sequential() : Module(sp_sequential_new())
{
    public void Append(string name, Module layer)
    {
        sp_sequential_append(Handle, name ?? throw new ArgumentNullException(nameof(name)), layer.Handle);
        Check();
    }
}

public sealed class Session(Module module, bool tracksGradients = false) : IDisposable
{
    private readonly SessionHandle handle = Checked(sp_session_new(module.Handle, new SessionOptions(tracksGradients)));

    public Tensor Run(Tensor input) => new(sp_session_run(handle, input.Handle));

    public void Dispose() => handle.Dispose();
}
