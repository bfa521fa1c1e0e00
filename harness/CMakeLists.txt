bindsan_library(support
  SOURCES support/error.cc support/files.cc support/layout.cc support/process.cc support/text.cc
  USES fmt::fmt Threads::Threads)
set_property(SOURCE support/layout.cc PROPERTY COMPILE_DEFINITIONS
  BINDSAN_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  BINDSAN_HARNESS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
  BINDSAN_TOOLCHAIN_FOLDER="${BINDSAN_TOOLCHAIN}")

bindsan_library(api
  SOURCES api/api_builder.cc api/conventions.cc api/declaration.cc api/dtype.cc
          api/expression.cc api/model.cc api/place.cc api/profile.cc api/profile_reader.cc
          api/selection.cc api/target.cc
  USES bindsan_support nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

# Apart from the model, so that workers do not load libclang.
bindsan_library(scan
  SOURCES api/clang_types.cc api/header_scan.cc api/scan.cc api/symbols.cc
  USES bindsan_infer "${LIBCLANG}")

bindsan_library(infer
  SOURCES infer/cues.cc infer/function_rules.cc infer/inference.cc infer/lengths.cc
          infer/profile_writer.cc infer/survey.cc
  USES bindsan_generator bindsan_worker)

bindsan_library(program
  SOURCES program/program.cc program/scope.cc program/text_parser.cc program/text_writer.cc
  USES bindsan_api)

bindsan_library(exec
  SOURCES exec/allocation_log.cc exec/arguments.cc exec/callbacks.cc exec/crash_context.cc
          exec/error_channel.cc exec/executor.cc exec/finalizer_thread.cc exec/guarded_pool.cc exec/interception.cc
          exec/invocation.cc exec/leak_probe.cc exec/ledger.cc exec/library.cc exec/loans.cc
          exec/record.cc exec/results.cc exec/runtime.cc exec/sample_files.cc
  USES bindsan_program "${LIBFFI}" ${CMAKE_DL_LIBS})

bindsan_library(address_sanitizer SOURCES exec/address_sanitizer.cc)
bindsan_library(thread_sanitizer SOURCES exec/thread_sanitizer.cc)

add_library(bindsan-libtorch MODULE runtime/libtorch_plugin.cc)
target_include_directories(bindsan-libtorch PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(bindsan-libtorch PRIVATE libtorch)

bindsan_library(onnx_models SOURCES runtime/onnx_models.cc)
set_property(TARGET bindsan_onnx_models PROPERTY POSITION_INDEPENDENT_CODE ON)
add_library(bindsan-onnxruntime MODULE runtime/onnxruntime_plugin.cc)
target_include_directories(bindsan-onnxruntime SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE}")
target_link_libraries(bindsan-onnxruntime PRIVATE bindsan_onnx_models ${CMAKE_DL_LIBS})

bindsan_library(worker
  SOURCES worker/protocol.cc worker/sanitizer_report.cc worker/worker.cc
  USES bindsan_program)

bindsan_library(server
  SOURCES worker/crash_explanation.cc worker/server.cc
  USES bindsan_exec bindsan_worker)

bindsan_library(reproducer
  SOURCES reproducer/argument_text.cc reproducer/call_text.cc reproducer/callback_text.cc
          reproducer/reproducer.cc reproducer/source.cc
  USES bindsan_program)

bindsan_library(triage
  SOURCES triage/attribution.cc triage/diagnosis.cc triage/finding.cc triage/minimizer.cc
          triage/symbolizer.cc triage/triage.cc
  USES bindsan_reproducer bindsan_worker)

bindsan_library(report
  SOURCES report/baseline.cc report/findings_json.cc report/html.cc report/junit.cc report/merge.cc
          report/output_folder.cc report/sarif.cc report/terminal.cc
  USES bindsan_triage pugixml::pugixml)
file(READ report/page.html report_page)
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"html(@report_page@)html\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.html)
target_include_directories(bindsan_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

bindsan_library(testing
  SOURCES testing/binding.cc testing/gtest_support.cc
  USES bindsan_report bindsan_scan GTest::gmock)
target_include_directories(bindsan_testing PUBLIC "${PROJECT_SOURCE_DIR}/include")
add_dependencies(bindsan_testing bindsan-worker)
add_library(bindsan::testing ALIAS bindsan_testing)

add_subdirectory(check)
add_subdirectory(watch)

add_executable(bindsan cli/check_command.cc cli/commands.cc cli/conclusion.cc cli/main.cc
               cli/watch_command.cc)
set_property(SOURCE cli/main.cc report/sarif.cc PROPERTY COMPILE_DEFINITIONS
             BINDSAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(bindsan PRIVATE bindsan_campaign bindsan_check bindsan_scan bindsan_watch CLI11::CLI11)
add_dependencies(bindsan bindsan-worker)
add_executable(bindsan::bindsan ALIAS bindsan)
