// Reads what exec/dotnet_host.cc writes for a call: a row of 64-bit words.
using System;

namespace Bindsan;

// As Value::Tag in program/program.h.
internal enum Tag { Null, Int, Float, Text, Variable, List }

internal sealed unsafe class Request(Variables variables)
{
    private long* next;

    // A variable in it was never made, since the call that was to make it threw.
    public bool IsIncomplete { get; private set; }

    // The one whose value is being read.
    public int Parameter { get; set; }

    public void Start(long* words)
    {
        next = words;
        IsIncomplete = false;
    }

    public long Word() => *next++;

    public ReadOnlySpan<long> Words()
    {
        int count = (int)Word();
        next += count;
        return new ReadOnlySpan<long>(next - count, count);
    }

    public ReadOnlySpan<byte> Bytes() => new((byte*)Word(), (int)Word());

    public object? Variable()
    {
        object? value = variables[(int)Word()];
        IsIncomplete |= value is null;
        return value;
    }

    public object? Value(Form form)
    {
        var tag = (Tag)Word();
        return tag == Tag.Null ? null : form.Read(this, tag);
    }
}
