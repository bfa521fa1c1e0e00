#!/usr/bin/env bash
# installation_test.sh BUILD TOOLCHAIN: installs bindsan, moves it, and has the example project
# fuzz its own binding with it.
set -euo pipefail
export PATH=$2/bin:$PATH
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export XDG_CACHE_HOME=$folder/cache

cmake --install "$1" --prefix "$folder/first" >/dev/null
prefix="$folder/moved here"
mv "$folder/first" "$prefix"
cd "$folder"
CXX=clang++ cmake -S "$prefix/share/doc/bindsan/example" -B build -G Ninja \
  -DCMAKE_PREFIX_PATH="$prefix;$2"
cmake --build build

ctest --test-dir build --output-on-failure --no-tests=error -R tiny.replay
ctest --test-dir build --output-on-failure -R tiny.fuzz >log || true
cat log
grep -q '^exception-escape in tiny_matmul  \[binding' log
test -d "$XDG_CACHE_HOME/bindsan"

# Against a base that has the same bug, the test passes.
cp build/libtiny.so base.so
cmake build -DTINY_BASE="$folder/base.so" >/dev/null
ctest --test-dir build --verbose --no-tests=error -R tiny.fuzz | tee log
grep -q '0 new findings, and [1-9][0-9]* old' log

PATH=$prefix/bin:$PATH "$here/every_command.sh"
