// The objects that a program holds.
using System;
using System.Collections.Generic;

namespace Bindsan;

internal sealed class Variables
{
    // `Maker` is bindsan's number of the function that gave the object.
    private readonly record struct Held(object Value, int Variable, int Maker, bool IsShared);

    private readonly List<Held> held = [];

    public object? this[int variable]
    {
        get
        {
            for (int i = held.Count - 1; i >= 0; --i)
            {
                if (held[i].Variable == variable) return held[i].Value;
            }
            return null;
        }
    }

    // `variable` is negative for an object with no name. One that is shared is not the program's to dispose of.
    public void Add(object? value, int variable, int maker, bool isShared)
    {
        if (value is not null) held.Add(new Held(value, variable, maker, isShared));
    }

    // As optimised code does with what it will not use again.
    public void DropAllBut(ReadOnlySpan<long> kept)
    {
        for (int i = held.Count - 1; i >= 0; --i)
        {
            if (!kept.Contains(held[i].Variable)) held.RemoveAt(i);
        }
    }

    // The newest first, as `using` does. `culprit` is told whose object it is, in case of a crash.
    public void DisposeAll(ref int culprit)
    {
        for (int i = held.Count - 1; i >= 0; --i)
        {
            if (held[i].IsShared || held[i].Value is not IDisposable disposable) continue;
            culprit = held[i].Maker;
            try
            {
                disposable.Dispose();
            }
            catch (Exception)
            {
                // A refusal, like that of any other call.
            }
        }
        held.Clear();
    }
}
