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
  - lld=22.1.6
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - shellcheck=0.11.0
  - actionlint=1.7.12
  - patchelf=0.19.2
  # What is built runs on glibc 2.28, as of RHEL 8, and later.
  - sysroot_linux-64=2.28
  # The C++ library decides what a binding allocates and throws.
  - libgcc=16.2.0
  - libgcc-devel_linux-64=16.2.0
  - libstdcxx=16.2.0
  - libstdcxx-devel_linux-64=16.2.0
  # Parses hosts' C# and Rust for `bindsan check`
  - ast-grep=0.41.0
  # Tensor runtimes
  - libtorch=2.10.0=cpu_mkl*
  - onnxruntime-cpp=1.24.2=*cpu
  # libtorch's kernels and threads
  - llvm-openmp=23.1.3
  - mkl=2025.3.1
  - sleef=3.9.0
  # Libraries
  - benchmark=1.9.5
  - cli11=2.7.2
  - fmt=12.1.0
  - gmock=1.17.0
  - gtest=1.17.0
  - libffi=3.7.0
  - nlohmann_json=3.12.0
  - pugixml=1.15
  - tomlplusplus=3.3.0
  - zlib=1.3.2
