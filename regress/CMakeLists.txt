include(Variants.cmake)

binding_objects(specimen_correct specimen/boundary.cc specimen/error_text.cc specimen/handles.cc
                specimen/module.cc specimen/tensor.cc)
binding_objects(specimen_faults specimen/faults/module_faults.cc specimen/faults/reads_device.cc
                specimen/faults/tensor_faults.cc)
foreach(objects specimen_correct specimen_faults)
  target_link_libraries(${objects} PRIVATE libtorch)
  # Only what specimen.h declares is exported.
  target_compile_options(${objects} PRIVATE -fvisibility=hidden)
endforeach()
set(specimen_libraries libtorch)
binding_variants(specimen "${CMAKE_CURRENT_SOURCE_DIR}/specimen")
# This one needs a device.
binding_variant_replacing(specimen reads_device sp_tensor_copy_to)
# This one shows only beside the correct variant.
binding_variant_replacing(specimen swaps_operands sp_tensor_matmul)
# No correct host meets these two, so they are not among the faults that fuzzing must find.
binding_variant_from_file(specimen raw_handles specimen/faults/raw_handles.cc)
binding_variant_from_file(specimen other_abi specimen/faults/other_abi.cc)
target_compile_definitions(specimen_other_abi_objects PRIVATE _GLIBCXX_USE_CXX11_ABI=0)

foreach(style status outerror)
  binding_objects(${style}_correct styles/${style}/${style}.cc)
  binding_objects(${style}_faults styles/${style}/faults.cc)
  binding_variants(${style} "${CMAKE_CURRENT_SOURCE_DIR}/styles/${style}")
endforeach()

binding_objects(conventions_correct conventions/conventions.cc)
binding_variant(conventions correct conventions_correct)
binding_objects(hostile_correct hostile/hostile.cc)
target_compile_options(hostile_correct PRIVATE -fno-sanitize=all)
binding_variant(hostile correct hostile_correct)
binding_objects(hostile_threads hostile/hostile.cc)
target_compile_options(hostile_threads PRIVATE -fno-sanitize=all -fsanitize=thread)
binding_variant(hostile threads hostile_threads)

binding_objects(unruly_correct unruly/unruly.cc)
binding_variant(unruly correct unruly_correct)
binding_objects(device_correct device/device.cc)
binding_variant(device correct device_correct)
binding_objects(device_plugin device/simulated_gpu.cc)
binding_variant(device correct.so.bindsan-cuda device_plugin)

bindsan_library(variants SOURCES variants.cc USES bindsan::testing)
target_compile_definitions(bindsan_variants PRIVATE BINDSAN_VARIANT_FOLDER="${BINDSAN_VARIANT_FOLDER}"
                           BINDSAN_REGRESS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(bindsan_variants bindsan-variants)

set(suites EmptySequentialParameters FinalizerDoubleDispose ModelLoadOutOfMemory UndefinedTensorConv
           UninitialisedProviderOptions)
bindsan_test(bindsan-regress
  SOURCES suites/empty_sequential_parameters.cc suites/finalizer_double_dispose.cc
          suites/model_load_out_of_memory.cc suites/saved_programs.cc
          suites/undefined_tensor_conv.cc suites/uninitialised_provider_options.cc
  USES bindsan_variants bindsan_onnx_models onnxruntime)
set_property(TARGET bindsan-regress PROPERTY RUNTIME_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_compile_options(bindsan-regress PRIVATE -fsanitize=address)
target_link_options(bindsan-regress PRIVATE -fsanitize=address,undefined)

# The suites test the faults, and these test the suites: every case that has a fault must fail
# when the fault is taken out, and when it is put into the correct variant.
foreach(suite IN LISTS suites)
  foreach(faults none all)
    add_test(NAME ${suite}.FailsWithFaultsIn/${faults}
             COMMAND bindsan-regress "--gtest_filter=${suite}.*:-*.OnnxRuntime*")
    set_tests_properties(${suite}.FailsWithFaultsIn/${faults} PROPERTIES
                         ENVIRONMENT SPECIMEN_FAULTS=${faults}
                         PASS_REGULAR_EXPRESSION "PASSED  \\] 0 tests.*FAILED  \\] [1-9]")
  endforeach()
endforeach()

bindsan_library(test_models SOURCES test_models.cc USES bindsan_variants)

bindsan_test(unit-tests
  SOURCES ../harness/generator/crash_traits_test.cc ../harness/generator/mutator_test.cc
          ../harness/api/api_builder_test.cc
          ../harness/api/expression_test.cc ../harness/exec/executor_test.cc
          ../harness/infer/inference_test.cc ../harness/program/text_test.cc
          ../harness/report/formats_test.cc
          ../harness/trend/verdict_test.cc
          ../harness/triage/diagnosis_test.cc ../harness/triage/minimizer_test.cc
          ../harness/triage/attribution_test.cc ../harness/triage/triage_test.cc
          ../harness/worker/sanitizer_report_test.cc
  USES bindsan_test_models bindsan_trend)
target_compile_definitions(unit-tests PRIVATE BINDSAN_RECORDED_REPORTS="${PROJECT_SOURCE_DIR}/harness/triage/recorded")

bindsan_test(blind-tests SOURCES blind_test.cc USES bindsan_campaign bindsan_variants)

bindsan_test(command-line-tests
  SOURCES bad_input_test.cc base_test.cc baseline_test.cc benchmarks_test.cc command_line_test.cc
          confinement_test.cc continuous_use_test.cc device_test.cc hidden_change_test.cc
          inferred_conventions_test.cc inferred_doubts_test.cc interruption_test.cc
          state_test.cc unruly_target_test.cc
          verdict_test.cc
  USES bindsan_variants)
target_compile_definitions(command-line-tests PRIVATE BINDSAN_BIN_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(command-line-tests bindsan bindsan-bench bindsan-fuzz bindsan-fuzz-default-target)

bindsan_test(source-option-tests SOURCES source_option_test.cc USES bindsan_variants)
target_compile_definitions(source-option-tests PRIVATE BINDSAN_BIN_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(source-option-tests bindsan)

bindsan_test(files-tests
  SOURCES coverage_test.cc files_test.cc onnx_models_test.cc shared_replay_test.cc
          ../harness/generator/content/content_test.cc
  USES bindsan_content bindsan_onnx_models bindsan_variants)
target_compile_definitions(files-tests PRIVATE BINDSAN_BIN_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(files-tests bindsan)

bindsan_test(adoption-tests SOURCES options_test.cc oss_fuzz_test.cc USES bindsan_variants)
target_compile_definitions(adoption-tests PRIVATE BINDSAN_BIN_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(adoption-tests bindsan bindsan-fuzz)

add_test(NAME Installation.ExampleFuzzesItsBinding
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/installation_test.sh" "${PROJECT_BINARY_DIR}" "${BINDSAN_TOOLCHAIN}")
bindsan_lint_only(../example/tiny.cc)
bindsan_lint_only(released/stack.cc)

# Its files have the layers the wrong way round.
set(backwards "${CMAKE_CURRENT_BINARY_DIR}/backwards")
file(CONFIGURE OUTPUT "${backwards}/harness/report/page.cc" CONTENT "#include \"harness/worker/worker.h\"\n")
add_test(NAME Layers.IncludeOfALaterOneIsRefused
         COMMAND "${CMAKE_COMMAND}" "-DROOT=${backwards}" -P "${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake")
set_tests_properties(Layers.IncludeOfALaterOneIsRefused PROPERTIES
                     PASS_REGULAR_EXPRESSION "Error.*report/page.cc includes harness/worker/worker.h")

add_subdirectory(cuda)
add_subdirectory(hosts)
add_subdirectory(services)
add_subdirectory(operators)
add_subdirectory(assembly)
