cmake_minimum_required(VERSION 3.28)
project(tiny LANGUAGES CXX)
enable_testing()

find_package(Torch REQUIRED)
add_library(tiny SHARED tiny.cc)
target_link_libraries(tiny PRIVATE torch)
target_compile_features(tiny PRIVATE cxx_std_20)

set(BINDSAN_REPOSITORY "" CACHE STRING "A git URL to build bindsan from, if it is not installed")
if(BINDSAN_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(bindsan GIT_REPOSITORY "${BINDSAN_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(bindsan)
else()
  find_package(bindsan REQUIRED)
endif()

bindsan_fuzz(tiny HEADERS tiny.h LIBTORCH torch PROGRAMS programs SECONDS 3)
