cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
cmake_path(GET compiler_folder PARENT_PATH compiler_prefix)
set(BINDSAN_TOOLCHAIN "${compiler_prefix}" CACHE PATH "The prefix made from environment.yml")
if(NOT EXISTS "${BINDSAN_TOOLCHAIN}/bin/llvm-symbolizer")
  message(FATAL_ERROR "${BINDSAN_TOOLCHAIN} is not bindsan's toolchain. Use the clang++ of the "
                      "folder that ci/setup prints, or build with ci/build.")
endif()
list(PREPEND CMAKE_PREFIX_PATH "${BINDSAN_TOOLCHAIN}")

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(LIBCLANG clang REQUIRED)
find_library(LIBFFI ffi REQUIRED)

# Torch's own CMake package would also look for CUDA, protobuf and MKL, none of which we call.
find_path(LIBTORCH_API_INCLUDE torch/torch.h PATH_SUFFIXES torch/csrc/api/include REQUIRED)
find_library(LIBTORCH_CPU torch_cpu REQUIRED)
find_library(LIBTORCH_C10 c10 REQUIRED)
add_library(libtorch INTERFACE IMPORTED)
target_include_directories(libtorch INTERFACE "${LIBTORCH_API_INCLUDE}")
target_link_libraries(libtorch INTERFACE "${LIBTORCH_CPU}" "${LIBTORCH_C10}")
# libtorch is built with GCC, and later versions of clang name some of its templates differently.
target_compile_options(libtorch INTERFACE $<$<CXX_COMPILER_ID:Clang>:-fclang-abi-compat=17>)

find_path(ONNXRUNTIME_INCLUDE onnxruntime_c_api.h PATH_SUFFIXES onnxruntime/core/session REQUIRED)
find_library(LIBONNXRUNTIME onnxruntime REQUIRED)
add_library(onnxruntime INTERFACE IMPORTED)
target_include_directories(onnxruntime INTERFACE "${ONNXRUNTIME_INCLUDE}")
target_link_libraries(onnxruntime INTERFACE "${LIBONNXRUNTIME}")
