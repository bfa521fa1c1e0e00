include(Core.cmake)
if(BINDSAN_CUDA_LIBTORCH)
  return()
endif()

# Apart from the model, so that workers do not load libclang.
bindsan_library(scan
  SOURCES scan/cache_entry.cc scan/clang_types.cc scan/clang_unit.cc scan/header_scan.cc
          scan/record_layout.cc scan/scan.cc scan/source/body_lowering.cc scan/source/cursors.cc
          scan/source/lowering.cc scan/source/preamble.cc scan/source/source_files.cc
          scan/source/source_scan.cc scan/source/source_types.cc scan/symbols.cc
          scan/libtorch.cc scan/plugin_build.cc scan/schema_scan.cc
          scan/assembly_scan.cc scan/dotnet.cc
  USES bindsan_infer bindsan_linking "${LIBCLANG}")
bindsan_test(source_test SOURCES infer/source/source_test.cc scan/source/source_scan_test.cc
  USES bindsan_scan)

bindsan_library(linking SOURCES scan/libtorch_version.cc scan/linking.cc USES bindsan_support)

bindsan_library(code_changes
  SOURCES scan/code_changes.cc scan/code/code_graph.cc scan/code/data_outline.cc
          scan/code/dependencies.cc scan/code/disassembler.cc scan/code/elf_reader.cc
          scan/code/exception_tables.cc scan/code/function_outline.cc scan/code/image.cc
          scan/code/line_table.cc scan/code/reached_code.cc
          scan/code/source_places.cc scan/code/stubs.cc
  USES bindsan_linking Threads::Threads "${LIBLLVM}")
bindsan_test(code_changes_test SOURCES scan/code_changes_test.cc USES bindsan_code_changes)

bindsan_library(generator
  SOURCES generator/catalogue.cc generator/crash_traits.cc generator/draft.cc
          generator/experience.cc generator/follow_ups.cc generator/generator.cc
          generator/handles.cc
          generator/mutator.cc generator/sweep.cc generator/values.cc generator/vocabulary.cc
          generator/call_editor.cc generator/edge_cases.cc generator/error_clues.cc
          generator/managed_follow_ups.cc generator/relatives.cc generator/repairs.cc
  USES bindsan_program)

bindsan_library(content
  SOURCES generator/content/byte_mutator.cc generator/content/content_mutator.cc
          generator/content/protobuf_mutator.cc generator/content/zip_mutator.cc
  USES bindsan_program "${LIBZ}")

bindsan_library(search_state
  SOURCES campaign/call_walk.cc campaign/program_source.cc campaign/search_state.cc
  USES bindsan_generator)

bindsan_library(campaign
  SOURCES campaign/base_library.cc campaign/campaign.cc campaign/job.cc campaign/questions.cc
          campaign/line_coverage.cc campaign/seeds.cc campaign/shared_replay.cc campaign/shortfall.cc
  USES bindsan_code_changes bindsan_report bindsan_scan bindsan_search_state bindsan_triage)

bindsan_library(infer
  SOURCES infer/cues.cc infer/function_reader.cc infer/function_rules.cc infer/handle_rules.cc
          infer/inference.cc infer/inferred_rule.cc infer/lengths.cc infer/pointer_rules.cc
          infer/profile_writer.cc infer/result_rules.cc infer/survey.cc infer/survey_errors.cc
          infer/value_rules.cc
          infer/source/error_channel.cc infer/source/extent.cc infer/source/facts.cc
          infer/source/function_revision.cc infer/source/ownership_revision.cc
          infer/source/pointer_revision.cc infer/source/polynomial.cc infer/source/revision.cc
          infer/source/source_survey.cc infer/source/symbolic.cc
          infer/source/walk_calls.cc infer/source/walk_expressions.cc infer/source/walk_loops.cc
          infer/source/walk_statements.cc
  USES bindsan_generator bindsan_worker)

bindsan_library(address_sanitizer SOURCES exec/address_sanitizer.cc exec/sanitizer_heap.cc)
bindsan_library(thread_sanitizer SOURCES exec/thread_sanitizer.cc exec/sanitizer_heap.cc)

# Makes a text file a string literal that can be included.
function(bindsan_embed file included)
  file(READ "${file}" content)
  file(CONFIGURE OUTPUT "${included}" CONTENT "R\"text(@content@)text\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
endfunction()

add_library(bindsan-onnxruntime MODULE runtime/onnxruntime_plugin.cc runtime/onnxruntime_helpers.cc
            runtime/onnx/new_model.cc runtime/onnx/operators.cc runtime/onnx/programs.cc
            support/text.cc)
bindsan_embed(runtime/onnx/operators.txt onnx_operators.inc)
target_include_directories(bindsan-onnxruntime PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(bindsan-onnxruntime SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE}")
target_link_libraries(bindsan-onnxruntime PRIVATE bindsan_onnx_models fmt::fmt ${CMAKE_DL_LIBS})

bindsan_library(worker
  SOURCES worker/confinement.cc worker/protocol.cc worker/sanitizer_report.cc
          worker/symbolizer.cc worker/worker.cc
  USES bindsan_finding bindsan_program)

bindsan_library(server
  SOURCES worker/crash_explanation.cc worker/dotnet_zygote.cc worker/inspection.cc
          worker/screening.cc worker/server.cc worker/zygote.cc
  USES bindsan_exec bindsan_worker)
set_property(TARGET bindsan_server PROPERTY UNITY_BUILD OFF) # As for bindsan_exec.

bindsan_library(reproducer
  SOURCES reproducer/argument_text.cc reproducer/call_text.cc reproducer/callback_text.cc
          reproducer/reproducer.cc reproducer/source.cc reproducer/stated_call.cc
          reproducer/python_calls.cc reproducer/python_program.cc
          reproducer/csharp_calls.cc reproducer/csharp_program.cc
  USES bindsan_finding bindsan_program)

bindsan_library(triage
  SOURCES triage/attribution.cc triage/base.cc triage/confirmation.cc triage/diagnosis.cc
          triage/differences.cc triage/evidence.cc triage/history.cc triage/minimizer.cc
          triage/observation_store.cc triage/places.cc triage/revisit.cc triage/triage.cc
          triage/witness.cc
  USES bindsan_reproducer)

bindsan_library(report
  SOURCES report/baseline.cc report/findings_json.cc report/html.cc report/junit.cc report/merge.cc
          report/coverage_formats.cc
          report/memory_profile.cc report/output_folder.cc report/sarif.cc report/terminal.cc
  USES bindsan_finding bindsan_program pugixml::pugixml)
bindsan_embed(report/page.html report_page.inc)
target_include_directories(bindsan_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

bindsan_library(trend
  SOURCES trend/chart.cc trend/history.cc trend/verdict.cc
  USES bindsan_support nlohmann_json::nlohmann_json pugixml::pugixml)

bindsan_library(testing
  SOURCES testing/binding.cc testing/gtest_support.cc
  USES bindsan_report bindsan_scan bindsan_triage GTest::gmock)
target_include_directories(bindsan_testing PUBLIC "${PROJECT_SOURCE_DIR}/include")
add_dependencies(bindsan_testing bindsan-worker)
add_library(bindsan::testing ALIAS bindsan_testing)

add_subdirectory(check)
add_subdirectory(watch)

add_executable(bindsan cli/arguments.cc cli/config_file.cc cli/assembly_target.cc
               cli/check_command.cc cli/commands.cc cli/conclusion.cc cli/main.cc
               cli/replay_command.cc cli/trend_command.cc cli/watch_command.cc)
set_property(SOURCE cli/main.cc report/sarif.cc PROPERTY COMPILE_DEFINITIONS
             BINDSAN_VERSION="${PROJECT_VERSION}")
# They run once, and optimising the parser takes longer than any other file.
set_property(SOURCE cli/arguments.cc cli/main.cc PROPERTY COMPILE_OPTIONS -O0)
target_link_libraries(bindsan PRIVATE bindsan_campaign bindsan_check bindsan_scan bindsan_trend
                      bindsan_watch CLI11::CLI11)
bindsan_batch(bindsan)
add_dependencies(bindsan bindsan-worker)
add_executable(bindsan::bindsan ALIAS bindsan)

add_custom_target(bindsan-layers
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -P "${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake"
  COMMENT "Checking that includes point one way" VERBATIM)
add_dependencies(bindsan bindsan-layers)
