# A library of its own, so that each call really crosses a boundary.
add_library(bindsan-bench-binding SHARED binding.cc ../../regress/specimen/boundary.cc
            ../../regress/specimen/error_text.cc)
target_include_directories(bindsan-bench-binding PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(bindsan-bench-binding PRIVATE libtorch)

bindsan_library(forward
  SOURCES binding_path.cc libtorch_paths.cc network.cc onnxruntime_path.cc workload.cc
  USES bindsan-bench-binding bindsan_onnx_models bindsan_support libtorch onnxruntime)
if(BINDSAN_CUDA_LIBTORCH)
  target_sources(bindsan_forward PRIVATE cuda.cc)
else()
  target_sources(bindsan_forward PRIVATE no_cuda.cc)
  bindsan_lint_only(cuda.cc)
endif()

add_executable(bindsan-bench cases.cc expectation.cc main.cc table.cc timing.cc)
target_link_libraries(bindsan-bench PRIVATE bindsan_exec bindsan_forward benchmark::benchmark CLI11::CLI11)
# It only sets up, and optimising TorchScript's headers would double the time of the build.
target_compile_options(bindsan-bench PRIVATE -O0)
bindsan_batch(bindsan-bench)

bindsan_test(forward-tests SOURCES forward_test.cc USES bindsan_forward)
