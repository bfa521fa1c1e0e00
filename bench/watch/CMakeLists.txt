add_executable(watch-workload resnet18.cc workload.cc)
set_property(TARGET watch-workload PROPERTY RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")
target_include_directories(watch-workload PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(watch-workload PRIVATE libtorch)

add_executable(bindsan-watch-bench overhead.cc)
target_compile_definitions(bindsan-watch-bench PRIVATE BINDSAN_EXECUTABLE="$<TARGET_FILE:bindsan>"
                           BINDSAN_WORKLOAD="$<TARGET_FILE:watch-workload>")
target_link_libraries(bindsan-watch-bench PRIVATE bindsan_support benchmark::benchmark_main)
add_dependencies(bindsan-watch-bench bindsan watch-workload)
