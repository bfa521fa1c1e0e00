# The binding is preloaded when they run.
foreach(subject common_ops specimen)
  set(name handwritten-${subject})
  add_executable(${name} handwritten.cc handwritten_${subject}.cc)
  set_property(TARGET ${name} PROPERTY RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -fsanitize=address,fuzzer)
  target_link_options(${name} PRIVATE -fsanitize=address,undefined,fuzzer
                      LINKER:--unresolved-symbols=ignore-in-object-files)
  target_link_libraries(${name} PRIVATE libtorch)
endforeach()

add_executable(bindsan-fuzz-bench search.cc subjects.cc throughput.cc)
target_compile_definitions(bindsan-fuzz-bench PRIVATE BINDSAN_BENCH_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
                           BINDSAN_HANDWRITTEN="${PROJECT_BINARY_DIR}/libexec/handwritten")
target_link_libraries(bindsan-fuzz-bench PRIVATE bindsan_campaign bindsan_variants benchmark::benchmark_main)
bindsan_batch(bindsan-fuzz-bench)
add_dependencies(bindsan-fuzz-bench handwritten-common_ops handwritten-specimen)
