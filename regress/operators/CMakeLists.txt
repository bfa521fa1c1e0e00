binding_objects(operators_correct library.cc)
target_link_libraries(operators_correct PRIVATE libtorch)
set(operators_libraries libtorch)
binding_variant(operators correct operators_correct)
binding_variant_from_file(operators faulty faults.cc)
binding_variant_from_file(operators extension extension.cc)
# As a released library of operators is, and so that Python can load them.
foreach(objects operators_correct operators_faulty_objects operators_extension_objects)
  target_compile_options(${objects} PRIVATE -fno-sanitize=all)
endforeach()

bindsan_test(operator-tests
  SOURCES operators_test.cc other_libtorch_test.cc python_test.cc ../../harness/worker/zygote_test.cc
  USES bindsan_server bindsan_variants)
target_compile_definitions(operator-tests PRIVATE
  BINDSAN_BIN_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" BINDSAN_OPERATORS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(operator-tests bindsan)
