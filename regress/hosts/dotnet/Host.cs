// A .NET host of the specimen. Usage: Host LIBRARY SCENARIO
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Native
{
    public delegate IntPtr Forward(IntPtr context, IntPtr input);

    [DllImport("specimen")] public static extern IntPtr sp_tensor_from_values(float[] values, nuint count);
    [DllImport("specimen")] public static extern IntPtr sp_tensor_alias(IntPtr tensor);
    [DllImport("specimen")] public static extern nuint sp_tensor_numel(IntPtr tensor);
    [DllImport("specimen")] public static extern void sp_tensor_release(IntPtr tensor);
    [DllImport("specimen")] public static extern IntPtr sp_custom_new(Forward forward, IntPtr deleter, IntPtr context);
    [DllImport("specimen")] public static extern IntPtr sp_module_forward(IntPtr module, IntPtr input);
    [DllImport("specimen")] public static extern void sp_module_release(IntPtr module);
}

sealed class Tensor(IntPtr handle) : IDisposable
{
    public static bool SuppressesFinalizer { get; set; } = true;

    public IntPtr Handle { get; } = handle;

    public static Tensor Of(params float[] values) =>
        new(Native.sp_tensor_from_values(values, (nuint)values.Length));

    public void Dispose()
    {
        Native.sp_tensor_release(Handle);
        if (SuppressesFinalizer) GC.SuppressFinalize(this);
    }

    ~Tensor() => Native.sp_tensor_release(Handle);
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TrainStep()
    {
        using Tensor batch = Tensor.Of(1, 2, 3);
    }

    // The header says that the callback owns its input, so it is left to the collector.
    static IntPtr Layer(IntPtr context, IntPtr input)
    {
        _ = new Tensor(input);
        return Native.sp_tensor_from_values([1], 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunCustomModule()
    {
        Native.Forward forward = Layer;
        IntPtr module = Native.sp_custom_new(forward, IntPtr.Zero, IntPtr.Zero);
        using Tensor input = Tensor.Of(1, 2, 3);
        using Tensor output = new(Native.sp_module_forward(module, input.Handle));
        Native.sp_module_release(module);
        GC.KeepAlive(forward);
    }

    // Every eighth alias is left to the finalizer thread.
    static void ShareTensor(int rounds)
    {
        using Tensor shared = Tensor.Of(1, 2, 3);
        Parallel.For(0, rounds, (int round) =>
        {
            Tensor alias = new(Native.sp_tensor_alias(shared.Handle));
            if (Native.sp_tensor_numel(alias.Handle) != 3) throw new InvalidOperationException();
            GC.KeepAlive(alias);
            if (round % 8 != 0) alias.Dispose();
        });
    }

    static void Main(string[] arguments)
    {
        NativeLibrary.SetDllImportResolver(typeof(Native).Assembly, (_, _, _) => NativeLibrary.Load(arguments[0]));
        Tensor.SuppressesFinalizer = arguments[1] != "finalizes_disposed";
        TrainStep();
        if (arguments[1] is "custom_module" or "threads") RunCustomModule();
        if (arguments[1] == "threads") ShareTensor(3_400_000);
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }
}
