# Hosts for `bindsan watch`, and bindings built as they are shipped: with no sanitizer.

function(plain_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_property(TARGET ${name} PROPERTY POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE libtorch)
  # The specimen's own targets have these files, and the linter need not read them twice.
  set_property(TARGET ${name} PROPERTY EXPORT_COMPILE_COMMANDS OFF)
  # Optimising libtorch's headers would take longer than the tests do.
  target_compile_options(${name} PRIVATE -O0 -g0 -ffunction-sections -fvisibility=hidden)
endfunction()

# Where two of the objects in ARGN define a symbol, the first wins.
function(plain_variant variant)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(plain-${variant} MODULE ${objects})
  set_property(TARGET plain-${variant} PROPERTY LINKER_LANGUAGE CXX)
  target_link_options(plain-${variant} PRIVATE LINKER:--allow-multiple-definition,--gc-sections)
  target_link_libraries(plain-${variant} PRIVATE libtorch)
endfunction()

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/hosts")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/hosts")

plain_objects(plain_specimen ../specimen/faults/raw_handles.cc ../specimen/boundary.cc
              ../specimen/error_text.cc ../specimen/module.cc ../specimen/tensor.cc)
plain_objects(plain_module_faults ../specimen/faults/module_faults.cc)
plain_variant(raw_handles plain_specimen)
plain_variant(passes_stack plain_specimen plain_module_faults)
target_link_options(plain-passes_stack PRIVATE
                    LINKER:--defsym=sp_custom_new=passes_stack_in_sp_custom_new)

add_library(shelf SHARED shelf.cc)
target_include_directories(shelf PUBLIC "${PROJECT_SOURCE_DIR}")
# As with GCC, its calls of its own exports then go through the loader.
target_compile_options(shelf PRIVATE -fsemantic-interposition)
add_executable(shelf-host shelf_host.cc)
target_compile_options(shelf-host PRIVATE -O0)
target_link_libraries(shelf-host PRIVATE shelf Threads::Threads ${CMAKE_DL_LIBS})

foreach(binding echo parcel)
  add_library(${binding} SHARED ${binding}.cc)
  target_include_directories(${binding} PUBLIC "${PROJECT_SOURCE_DIR}")
  add_executable(${binding}-host ${binding}_host.cc)
  target_link_libraries(${binding}-host PRIVATE ${binding} ${CMAKE_DL_LIBS})
endforeach()

add_executable(onnxruntime-host onnxruntime_host.cc)
target_compile_options(onnxruntime-host PRIVATE -O0)
target_link_libraries(onnxruntime-host PRIVATE bindsan_onnx_models onnxruntime)

add_library(slab SHARED slab.cc)
target_include_directories(slab PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_options(slab PRIVATE -O0 -g0)
target_link_libraries(slab PRIVATE libtorch)
# As a real binding does, though this one calls only libc10.
target_link_options(slab PRIVATE LINKER:--no-as-needed)
add_executable(slab-host slab_host.cc)
target_compile_options(slab-host PRIVATE -O0 -fomit-frame-pointer)
target_link_libraries(slab-host PRIVATE slab)

bindsan_test(watch_test
             SOURCES by_value_test.cc changed_user_test.cc managed_hosts_test.cc memory_test.cc
                     native_host_test.cc one_plan_test.cc onnxruntime_test.cc packaged_test.cc
                     signature_table.cc stress_test.cc watched_run.cc
             USES bindsan::testing bindsan_watch)
target_compile_definitions(watch_test PRIVATE BINDSAN_EXECUTABLE="$<TARGET_FILE:bindsan>"
  BINDSAN_HOST_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}" BINDSAN_HOSTS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(watch_test bindsan echo-host onnxruntime-host parcel-host plain-passes_stack
                 plain-raw_handles shelf-host slab-host)
