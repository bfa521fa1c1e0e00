# Used by bindsan and by the preloaded library alike.
bindsan_library(watch_protocol SOURCES mailbox.cc protocol.cc USES nlohmann_json::nlohmann_json)
set_property(TARGET bindsan_watch_protocol PROPERTY POSITION_INDEPENDENT_CODE ON)

# It is loaded into programs that may have another C++ library, or none, so it brings its own.
add_library(bindsan-watch MODULE
  preload/activation.cc preload/fields.cc preload/garbage.cc preload/interposition.cc
  preload/journal_writer.cc preload/live_ledger.cc preload/modules.cc preload/program_start.S
  preload/program_start.cc preload/recorder.cc preload/session_link.cc preload/site.cc
  preload/trampoline.S preload/watcher.cc ../api/call_in_memory.cc ../api/call_plan.cc
  ../api/dtype.cc ../api/expression.cc)
set_source_files_properties(preload/program_start.S preload/trampoline.S PROPERTIES LANGUAGE C
                            COMPILE_OPTIONS -xassembler-with-cpp)
target_compile_options(bindsan-watch PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(bindsan-watch PRIVATE bindsan_watch_protocol fmt::fmt-header-only)
target_link_options(bindsan-watch PRIVATE -static-libstdc++ LINKER:--gc-sections,-z,defs,-z,now
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map")

bindsan_library(watch
  SOURCES explanation.cc host_process.cc perf_map.cc planner.cc recording.cc rust_name.cc
          session_folder.cc stubs.cc supervisor.cc watch.cc
  USES bindsan_report bindsan_scan bindsan_watch_protocol)
add_dependencies(bindsan_watch bindsan-watch)

bindsan_test(frame_names_test SOURCES perf_map_test.cc rust_name_test.cc USES bindsan_watch)
