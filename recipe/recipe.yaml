# The conda package, which ci/package builds. ci/lint fails if its version or a pin differs from
# the project's.
package:
  name: bindsan
  version: 0.3.0

source:
  path: ..

build:
  script:
    - >-
      cmake -B build -G Ninja -DBINDSAN_TESTS=OFF -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DCMAKE_C_COMPILER="$PREFIX/bin/clang" -DCMAKE_C_FLAGS=-O2
      -DCMAKE_CXX_COMPILER="$PREFIX/bin/clang++" -DCMAKE_CXX_FLAGS=-O2 -DCMAKE_LINKER_TYPE=LLD
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build
  prefix_detection:
    # bindsan finds its parts from where it lies.
    ignore_binary_files: true

requirements:
  build:
    - cmake =4.4.4
    - ninja =1.13.2
  # The compiler is here too, since bindsan reads headers with it and links its sanitizers.
  host:
    - clangxx =21.1.8
    - compiler-rt =21.1.8
    - clangdev =21.1.8
    - llvm-tools =21.1.8
    - lld =22.1.6
    - sysroot_linux-64 =2.28
    - libgcc-devel_linux-64 =16.2.0
    - libstdcxx-devel_linux-64 =16.2.0
    - libtorch =2.10.0 cpu_mkl*
    - onnxruntime-cpp =1.24.2 *cpu
    - benchmark =1.9.5
    - cli11 =2.7.2
    - fmt =12.1.0
    - gmock =1.17.0
    - gtest =1.17.0
    - libffi =3.7.0
    - nlohmann_json =3.12.0
    - pugixml =1.15
    - tomlplusplus =3.3.0
    - zlib =1.3.2
  # Besides these, the sysroot, fmt, libffi and pugixml add what they need.
  run:
    - libgcc >=16.2.0
    - libstdcxx >=16.2.0
    # To read headers, and to build a binding.
    - clangxx =21.1.8
    - compiler-rt =21.1.8
    - libstdcxx-devel_linux-64 =16.2.0
    - libclang13 =21.1.8
    - libllvm21 =21.1.8
    - llvm-tools =21.1.8
    - lld =22.1.6
    - ast-grep =0.41.0
    - libtorch =2.10.0 cpu_mkl*
    - onnxruntime-cpp =1.24.2 *cpu
    - benchmark =1.9.5
  ignore_run_exports:
    from_package: [cli11, gmock, gtest, nlohmann_json, tomlplusplus]

tests:
  - script:
      - cp -r "$PREFIX/share/doc/bindsan/example" .
      - example/build.sh
      - bindsan fuzz --config example/bindsan.toml --exit-zero | grep '^exception-escape in tiny_matmul'
      - regress/every_command.sh
    files:
      source: [regress/every_command.sh]

about:
  summary: Finds memory-safety bugs in native tensor bindings
  license: MIT
  license_file: LICENSE
