cmake_minimum_required(VERSION 3.25)
project(bindsan VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/bindsan")
# For an installation inside the toolchain. Its clang adds the absolute path by itself.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib" "$ORIGIN/..")

# Sanitizers walk frame pointers for the stack of each allocation.
set(host_flags -Wall -Wextra -Werror -Wno-missing-field-initializers -fno-omit-frame-pointer)
add_compile_options("$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${host_flags}>"
                    $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wshadow>)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/BindsanFuzz.cmake)
set_property(GLOBAL PROPERTY BINDSAN_SOURCES "${PROJECT_SOURCE_DIR}")
enable_testing()

add_subdirectory(harness)
if(BINDSAN_CUDA_LIBTORCH)
  include(regress/Variants.cmake)
  add_subdirectory(regress/cuda)
  add_subdirectory(bench/forward)
  return()
endif()
add_subdirectory(fuzz)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(regress)
  add_subdirectory(bench/forward)
  add_subdirectory(bench/fuzzing)
  add_subdirectory(bench/watch)
  include(cmake/Install.cmake)
endif()
