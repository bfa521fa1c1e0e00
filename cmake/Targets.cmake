option(BINDSAN_SELF_CHECK "Build bindsan's own libraries with sanitizers" OFF)

option(BINDSAN_BATCHES "Compile bindsan's own files several at a time" ON)

# Most of a file's time goes on the same headers and templates, so a batch of files takes a third
# as long to compile and to lint. The files of one target must not repeat a private name.
function(bindsan_batch target)
  if(BINDSAN_BATCHES AND NOT BINDSAN_CUDA_LIBTORCH)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
  endif()
endfunction()

# bindsan_library(<name> SOURCES <file>... [USES <library>...]) makes bindsan_<name>.
function(bindsan_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(bindsan_${name} STATIC ${arg_SOURCES})
  target_include_directories(bindsan_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(bindsan_${name} PUBLIC ${arg_USES})
  bindsan_batch(bindsan_${name})
endfunction()

# With BINDSAN_SELF_CHECK, instruments the library and all that use it.
function(bindsan_self_check target)
  if(BINDSAN_SELF_CHECK)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function)
    target_compile_options(${target} PUBLIC ${sanitizers} -fno-sanitize-recover=all -fsanitize=fuzzer-no-link)
    target_compile_definitions(${target} PUBLIC BINDSAN_SELF_CHECK _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC ${sanitizers})
  endif()
endfunction()

# For a program that runs a binding in its own process, under the `address` or `thread` sanitizer.
# Our code is linked with it but not instrumented, which would only slow it down. All of the
# executor is linked, since it replaces operator new and the sanitizer's defaults.
function(bindsan_link_executor target sanitizer)
  target_link_libraries(${target} PRIVATE
    "$<LINK_LIBRARY:WHOLE_ARCHIVE,bindsan_exec,bindsan_${sanitizer}_sanitizer>")
  set_property(TARGET ${target} PROPERTY LINK_LIBRARY_OVERRIDE_bindsan_exec WHOLE_ARCHIVE)
  target_link_options(${target} PRIVATE -fsanitize=${sanitizer},undefined)
  add_dependencies(${target} bindsan-libtorch bindsan-onnxruntime bindsan-operators)
endfunction()

# bindsan_test(<name> SOURCES <file>... [USES <library>...]) makes a GoogleTest program, and
# registers each of its tests with CTest.
include(GoogleTest)
function(bindsan_test name)
  if(NOT BINDSAN_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  set_property(TARGET ${name} PROPERTY RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  # Optimising GoogleTest's macros takes longer than the tests do.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock_main)
  bindsan_batch(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

# For sources that this build does not compile. It tells clang-tidy how it would.
function(bindsan_lint_only source)
  string(MAKE_C_IDENTIFIER "lint_${source}" name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${name} PRIVATE C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
  target_link_libraries(${name} PRIVATE libtorch)
endfunction()
