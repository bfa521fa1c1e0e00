# clang-tidy 22 leaves system headers alone, which makes it eight times as fast as the toolchain's.
# It cannot share a prefix with clang 21.
name: bindsan-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0 # For its built-in headers.
  # The headers that the CUDA code includes.
  - cuda-cudart-dev_linux-64=13.0.96
  - cuda-crt-dev_linux-64=13.0.88
