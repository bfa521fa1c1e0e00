# With BINDSAN_CUDA_LIBTORCH, only the parts that run on a GPU are built, with any C++20 compiler.
# All that they need of the toolchain is then in BINDSAN_BUNDLE.
set(BINDSAN_CUDA_LIBTORCH "" CACHE PATH "A libtorch with CUDA: the folder above its include and lib")
set(BINDSAN_BUNDLE "" CACHE PATH "The folder that ci/bundle makes")

set(CUDAToolkit_rt_LIBRARY rt CACHE STRING "CMake does not look in the toolchain's sysroot")

if(BINDSAN_CUDA_LIBTORCH)
  list(PREPEND CMAKE_PREFIX_PATH "${BINDSAN_BUNDLE}")
  set(libtorch_prefix "${BINDSAN_CUDA_LIBTORCH}")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
else()
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
  cmake_path(GET compiler_folder PARENT_PATH compiler_prefix)
  set(BINDSAN_TOOLCHAIN "${compiler_prefix}" CACHE PATH "The prefix made from environment.yml")
  if(NOT EXISTS "${BINDSAN_TOOLCHAIN}/bin/llvm-symbolizer")
    message(FATAL_ERROR "${BINDSAN_TOOLCHAIN} is not bindsan's toolchain. Use the clang++ of the "
                        "folder that ci/setup prints, or build with ci/build.")
  endif()
  list(PREPEND CMAKE_PREFIX_PATH "${BINDSAN_TOOLCHAIN}")
  set(libtorch_prefix "${BINDSAN_TOOLCHAIN}")
  find_package(CUDAToolkit QUIET)
  find_package(pugixml REQUIRED)
  # Static, since a binding may bring a zlib of its own.
  find_library(LIBZ libz.a REQUIRED)
  find_library(LIBCLANG clang REQUIRED)
  # The one that libclang loads, and whose headers are installed. Plain libLLVM.so is lld's.
  find_library(LIBLLVM LLVM-21 REQUIRED)
endif()

find_package(Threads REQUIRED)
# Before glibc 2.34, these are not part of libc.
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})
find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(LIBFFI ffi REQUIRED)

# Torch's own CMake package would also look for CUDA, protobuf and MKL, none of which we call.
add_library(libtorch INTERFACE IMPORTED)
find_path(LIBTORCH_API_INCLUDE torch/torch.h PATHS "${libtorch_prefix}/include/torch/csrc/api/include"
          NO_DEFAULT_PATH REQUIRED)
target_include_directories(libtorch INTERFACE "${LIBTORCH_API_INCLUDE}" "${libtorch_prefix}/include")
target_link_libraries(libtorch INTERFACE "${libtorch_prefix}/lib/libtorch_cpu.so"
                      "${libtorch_prefix}/lib/libc10.so")
# libtorch is built with GCC, and later versions of clang name some of its templates differently.
target_compile_options(libtorch INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fclang-abi-compat=17>)
if(BINDSAN_CUDA_LIBTORCH)
  target_link_libraries(libtorch INTERFACE "${libtorch_prefix}/lib/libtorch_cuda.so"
                        "${libtorch_prefix}/lib/libc10_cuda.so" CUDA::cudart)
  # Its kernels register themselves, so nothing refers to them. Its own needs are met at run time.
  target_link_options(libtorch INTERFACE LINKER:--no-as-needed,--allow-shlib-undefined)
endif()

find_path(ONNXRUNTIME_INCLUDE onnxruntime_c_api.h PATH_SUFFIXES onnxruntime/core/session REQUIRED)
find_library(LIBONNXRUNTIME onnxruntime REQUIRED)
add_library(onnxruntime INTERFACE IMPORTED)
target_include_directories(onnxruntime INTERFACE "${ONNXRUNTIME_INCLUDE}")
target_link_libraries(onnxruntime INTERFACE "${LIBONNXRUNTIME}")
