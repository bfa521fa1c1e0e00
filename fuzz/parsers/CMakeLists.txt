foreach(parser host_declarations profile program sanitizer_report)
  add_executable(fuzz-${parser} ${parser}.cc target.cc)
  set_property(TARGET fuzz-${parser} PROPERTY RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(fuzz-${parser} PRIVATE bindsan_check bindsan_test_models)
  target_link_options(fuzz-${parser} PRIVATE -fsanitize=fuzzer)
  add_test(NAME ParserFuzzers.RunTheirSeeds/${parser}
           COMMAND fuzz-${parser} -runs=0 "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${parser}")
endforeach()
