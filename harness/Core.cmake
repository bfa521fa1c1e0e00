# The parts that any C++20 compiler builds, since a GPU runner needs them and may have no clang.
bindsan_library(support
  SOURCES support/error.cc support/files.cc support/layout.cc support/process.cc
          support/project.cc support/resource_limits.cc support/text.cc
  USES fmt::fmt Threads::Threads)
set_property(SOURCE support/layout.cc PROPERTY COMPILE_DEFINITIONS
  BINDSAN_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  BINDSAN_HARNESS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
  BINDSAN_TOOLCHAIN_FOLDER="${BINDSAN_TOOLCHAIN}")

bindsan_self_check(bindsan_support)

bindsan_library(api
  SOURCES api/api_builder.cc api/blockers.cc api/call_in_memory.cc api/call_plan.cc
          api/conventions.cc api/declaration.cc api/device.cc api/dtype.cc api/expression.cc
          api/given_files.cc api/memory_release.cc
          api/model.cc api/place.cc api/profile.cc api/profile_reader.cc api/selection.cc
          api/reachability.cc api/schema_model.cc api/target.cc api/toml.cc
          api/assembly_model.cc api/assembly_rules.cc api/general_settings.cc
  USES bindsan_support nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

bindsan_library(program
  SOURCES program/program.cc program/scope.cc program/text_parser.cc program/text_writer.cc
          program/file_value.cc program/trace.cc
  USES bindsan_api)

bindsan_library(finding
  SOURCES finding/acceptance.cc finding/finding.cc finding/kinds.cc finding/observation.cc
  USES bindsan_api)

bindsan_library(exec
  SOURCES exec/allocation_log.cc exec/arguments.cc exec/callbacks.cc exec/crash_context.cc
          exec/error_channel.cc exec/executor.cc exec/finalizer_thread.cc exec/gpu.cc
          exec/guarded_pool.cc exec/interception.cc exec/invocation.cc exec/leak_probe.cc
          exec/ledger.cc exec/library.cc exec/loans.cc exec/process_guard.cc exec/record.cc
          exec/repetition.cc exec/results.cc exec/runtime.cc exec/sample_files.cc exec/sanitizer.cc
          exec/background.cc exec/refusal.cc exec/fresh_memory.cc exec/survivors.cc
          exec/boundary.cc exec/dotnet_host.cc exec/dotnet_runtime.cc
          exec/aftermath.cc exec/operators.cc
  USES bindsan_finding bindsan_program "${LIBFFI}" ${CMAKE_DL_LIBS})
# A program that uses one of its files must not get those that replace operator new and exit.
set_property(TARGET bindsan_exec PROPERTY UNITY_BUILD OFF)

add_library(bindsan-libtorch MODULE runtime/libtorch_plugin.cc runtime/libtorch_stand_in.cc)
target_include_directories(bindsan-libtorch PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(bindsan-libtorch PRIVATE libtorch)

add_library(bindsan-operators MODULE runtime/operators_plugin.cc)
target_include_directories(bindsan-operators PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(bindsan-operators PRIVATE libtorch)

if(TARGET CUDA::cuda_driver)
  add_library(bindsan-cuda MODULE runtime/cuda_plugin.cc)
  target_include_directories(bindsan-cuda PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(bindsan-cuda PRIVATE CUDA::cuda_driver)
  # CMake would add the toolkit's folder of stubs.
  set_property(TARGET bindsan-cuda PROPERTY SKIP_BUILD_RPATH ON)
else()
  bindsan_lint_only(runtime/cuda_plugin.cc)
endif()

bindsan_library(onnx_models SOURCES runtime/onnx_models.cc runtime/onnx_writer.cc)
set_property(TARGET bindsan_onnx_models PROPERTY POSITION_INDEPENDENT_CODE ON)
