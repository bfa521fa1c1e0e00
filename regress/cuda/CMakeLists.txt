# The specimen with its CUDA part, and the tests that need a GPU.
bindsan_test(gpu-tests SOURCES gpu_test.cc USES bindsan_support nlohmann_json::nlohmann_json)
target_compile_definitions(gpu-tests PRIVATE BINDSAN_CUDA_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
  BINDSAN_VARIANT_FOLDER="${BINDSAN_VARIANT_FOLDER}" BINDSAN_BUNDLE="${BINDSAN_BUNDLE}"
  BINDSAN_CXX="${CMAKE_CXX_COMPILER}")
if(NOT BINDSAN_CUDA_LIBTORCH)
  bindsan_lint_only(scale.cc)
  return()
endif()

# With no instrumentation, like a prebuilt binding.
set(binding_flags -O0 -g1)
binding_objects(cuda_correct ../specimen/boundary.cc ../specimen/error_text.cc ../specimen/handles.cc
                ../specimen/module.cc ../specimen/tensor.cc kernel.cu scale.cc)
binding_objects(cuda_faults ../specimen/faults/reads_device.cc)
set(cuda_libraries libtorch)
foreach(objects cuda_correct cuda_faults)
  target_link_libraries(${objects} PRIVATE libtorch)
endforeach()
binding_variants(cuda "${CMAKE_CURRENT_SOURCE_DIR}")

get_property(variants DIRECTORY PROPERTY BUILDSYSTEM_TARGETS)
list(FILTER variants INCLUDE REGEX "^cuda-")
foreach(variant IN LISTS variants)
  foreach(runtime libtorch cuda)
    file(MAKE_DIRECTORY "${BINDSAN_VARIANT_FOLDER}")
    file(CREATE_LINK "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libbindsan-${runtime}.so"
         "${BINDSAN_VARIANT_FOLDER}/lib${variant}.so.bindsan-${runtime}.so" SYMBOLIC)
  endforeach()
endforeach()
