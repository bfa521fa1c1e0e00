#!/usr/bin/env bash
# Runs the bindsan on PATH once on each kind of target, in the working folder. Each needs other parts
# of an installation, and each must find its bug.
set -euo pipefail

# finds TEXT ARGUMENT...
finds() {
  local status=0
  bindsan "${@:2}" >log 2>&1 || status=$?
  if ((status != 1)) || ! grep -q "$1" log; then
    cat log
    echo "FAILED: bindsan ${*:2} exits with $status, and should find: $1" >&2
    exit 1
  fi
}

cat >box.h <<'END'
struct Box;
extern "C" { Box* box_new(); int box_at(const Box* box, int index); void box_free(Box* box); }
END
cat >box.cc <<'END'
#include "box.h"
struct Box { int items[4]; };
Box* box_new() { return new Box{}; }
int box_at(const Box* box, int index) { return box->items[index > 0 ? 4 : 0]; }
void box_free(Box* box) { delete box; }
END
cat >host.cc <<'END'
#include "box.h"
int main() { Box* box = box_new(); box_free(box); box_at(box, 0); }
END
cat >operators.cc <<'END'
#include <torch/library.h>
static int64_t* items = new int64_t[4]{};
static int64_t item(int64_t index) { return items[index > 0 ? 4 : 0]; }
TORCH_LIBRARY(box, library) { library.def("item(int index) -> int", &item); }
END
echo 'extern "C" { fn box_absent(); fn box_new() -> *mut u8; }' >host.rs
clang++ -shared -fPIC -g -fsanitize=address box.cc -o libchecked.so
clang++ -shared -fPIC -g box.cc -o libbox.so
clang++ -shared -fPIC -fsanitize=address -fclang-abi-compat=17 operators.cc -ltorch_cpu -lc10 -o libops.so
clang++ host.cc "$PWD/libbox.so" -o host

finds 'buffer-overflow in box_at' fuzz --header box.h --lib libchecked.so --runs 1000 --seed 1 --jobs 1
finds 'buffer-overflow in box::item' fuzz --lib libops.so --out operators --runs 1000 --seed 1 --jobs 1
finds 'use-after-release' watch --header box.h --lib libbox.so -- ./host
finds 'missing-symbol' check --header box.h --lib libbox.so --host host.rs
if sdk=$(dotnet --list-sdks 2>/dev/null | sed -n 's/^\(1[0-9][^ ]*\) \[\(.*\)\]$/\2\/\1/p' | tail -n 1) && [[ $sdk ]]; then
  cat >Box.cs <<'END'
using System; using System.Runtime.InteropServices;
public sealed class Box : IDisposable {
  IntPtr box = box_new();
  public int At(int index) => box != IntPtr.Zero ? box_at(box, index) : 0;
  public void Dispose() { box_free(box); box = IntPtr.Zero; }
  [DllImport("box")] static extern IntPtr box_new();
  [DllImport("box")] static extern int box_at(IntPtr box, int index);
  [DllImport("box")] static extern void box_free(IntPtr box);
}
END
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 dotnet exec "$sdk/Roslyn/bincore/csc.dll" -nologo -noconfig -nostdlib \
    -target:library "-reference:\"$sdk/ref/netstandard.dll\"" Box.cs
  finds 'buffer-overflow in Box.At' fuzz --header box.h --lib libchecked.so --assembly Box.dll --out assembly \
    --runs 300 --seed 1 --jobs 1
else
  echo "SKIPPED: fuzz --assembly, since no .NET SDK 10 is on PATH" >&2
fi
bindsan scan --header box.h --lib libchecked.so --write-target box.target >log
grep -q heap-buffer-overflow <(bindsan-fuzz --target=box.target -runs=100000 -seed=1 2>&1)
bindsan-bench --help >log
