bindsan_test(assembly-tests SOURCES assembly_test.cc packages_test.cc USES bindsan::testing)
target_compile_definitions(assembly-tests PRIVATE
  BINDSAN_BIN_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" BINDSAN_ROOT="${PROJECT_SOURCE_DIR}"
  BINDSAN_HOSTS="${PROJECT_BINARY_DIR}/tests/hosts")
add_dependencies(assembly-tests bindsan plain-raw_handles)
