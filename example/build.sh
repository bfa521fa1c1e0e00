#!/usr/bin/env bash
# Builds libtiny.so for `bindsan fuzz`, with the clang++ and the libtorch that come with bindsan.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

clang++ -std=c++20 -shared -fPIC -O1 -g -fno-omit-frame-pointer -fsanitize=address,fuzzer-no-link \
  -fclang-abi-compat=17 tiny.cc -ltorch_cpu -lc10 -o libtiny.so
