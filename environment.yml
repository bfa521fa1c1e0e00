# The pinned toolchain. ci/setup installs it into .toolchain/.
name: bindsan
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Compiler, sanitizer runtimes, libclang and linters
  - clangxx=21.1.8
  - compiler-rt=21.1.8
  - clangdev=21.1.8
  - clang-tools=21.1.8
  - llvm-tools=21.1.8
  - lld
  - cmake
  - ninja
  - ccache
  - shellcheck
  # Parses hosts' C# and Rust for `bindsan check`
  - ast-grep=0.41.0
  # Tensor runtimes
  - libtorch=2.10.0=cpu_mkl*
  - onnxruntime-cpp=1.24.2=*cpu
  # Libraries
  - benchmark
  - cli11
  - fmt
  - gmock
  - gtest
  - libffi
  - nlohmann_json
  - tomlplusplus
