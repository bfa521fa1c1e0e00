add_library(worker_objects OBJECT comparisons.cc content_search.cc edge_coverage.cc library_words.cc
            search.cc worker_main.cc)
target_link_libraries(worker_objects PUBLIC bindsan_content bindsan_search_state bindsan_server)
add_custom_target(bindsan-worker)
# The two cannot share a process, and a self-check puts the first into our own code.
set(sanitizers address thread)
if(BINDSAN_SELF_CHECK)
  set(sanitizers address)
endif()
foreach(sanitizer IN LISTS sanitizers)
  set(worker bindsan-worker-${sanitizer})
  add_executable(${worker})
  set_property(TARGET ${worker} PROPERTY RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")
  target_link_libraries(${worker} PRIVATE worker_objects)
  target_link_options(${worker} PRIVATE LINKER:--exclude-libs,libz.a)
  bindsan_link_executor(${worker} ${sanitizer})
  add_dependencies(bindsan-worker ${worker})
endforeach()

# An archive, since ci/oss-fuzz links it with another engine.
bindsan_library(libfuzzer SOURCES libfuzzer_main.cc USES bindsan_generator bindsan_server)
add_executable(bindsan-fuzz $<TARGET_OBJECTS:bindsan_libfuzzer>)
target_link_libraries(bindsan-fuzz PRIVATE bindsan_libfuzzer)
bindsan_link_executor(bindsan-fuzz address)
target_link_options(bindsan-fuzz PRIVATE -fsanitize=fuzzer)

# With no --target, bindsan-fuzz takes this file.
set(default_target "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bindsan-fuzz.target")
add_custom_command(OUTPUT "${default_target}"
  COMMAND bindsan scan --profile aoti --write-target "${default_target}" > aoti-scan.txt
  DEPENDS bindsan ../harness/profiles/aoti.toml ../harness/profiles/libtorch.toml
          ../harness/profiles/tensors.toml
  VERBATIM)
add_custom_target(bindsan-fuzz-default-target ALL DEPENDS "${default_target}")
