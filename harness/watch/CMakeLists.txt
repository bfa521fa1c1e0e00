# Used by bindsan and by the preloaded library alike.
bindsan_library(watch_protocol SOURCES epilogue.cc mailbox.cc protocol.cc
                USES nlohmann_json::nlohmann_json)
set_property(TARGET bindsan_watch_protocol PROPERTY POSITION_INDEPENDENT_CODE ON)

# It is loaded into programs that may have another C++ library, or none, so it brings its own.
add_library(bindsan-watch MODULE
  preload/accounts.cc preload/activation.cc preload/collector.cc preload/dotnet.cc preload/fields.cc
  preload/garbage.cc preload/interposition.cc preload/journal_writer.cc preload/live_ledger.cc
  preload/loans.cc preload/modules.cc preload/program_start.S preload/program_start.cc
  preload/python_frames.cc preload/quarantine.cc preload/recorder.cc preload/session_link.cc
  preload/site.cc preload/stack_walk.cc preload/storage_gauge.cc preload/stress.cc
  preload/threads.cc preload/trampoline.S preload/watcher.cc ../api/call_in_memory.cc
  ../api/call_plan.cc ../api/dtype.cc ../api/expression.cc)
set_source_files_properties(preload/program_start.S preload/trampoline.S PROPERTIES LANGUAGE C
                            COMPILE_OPTIONS -xassembler-with-cpp)
bindsan_batch(bindsan-watch)
target_compile_options(bindsan-watch PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(bindsan-watch PRIVATE bindsan_watch_protocol fmt::fmt-header-only)
target_link_options(bindsan-watch PRIVATE -static-libstdc++ LINKER:--gc-sections,-z,defs,-z,now
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map")

# It links only libc10, which the host has loaded by then, in whichever version.
add_library(bindsan-libtorch-storage MODULE ../runtime/libtorch_storage.cc)
target_include_directories(bindsan-libtorch-storage PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(bindsan-libtorch-storage SYSTEM PRIVATE "${libtorch_prefix}/include"
                           "${LIBTORCH_API_INCLUDE}")
target_link_libraries(bindsan-libtorch-storage PRIVATE "${libtorch_prefix}/lib/libc10.so")
# <iostream> asks for that symbol, and so for a newer C++ library than the host may have.
target_link_options(bindsan-libtorch-storage PRIVATE
                    LINKER:-z,lazy,--defsym=_ZSt21ios_base_library_initv=0)

add_library(bindsan-onnxruntime-storage MODULE ../runtime/onnxruntime_storage.cc)
target_include_directories(bindsan-onnxruntime-storage PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(bindsan-onnxruntime-storage SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE}")
target_link_libraries(bindsan-onnxruntime-storage PRIVATE ${CMAKE_DL_LIBS})

bindsan_library(watch
  SOURCES dotnet_agent.cc explanation.cc finding_log.cc host_process.cc memory_by_line.cc packaged.cc
          perf_map.cc planner.cc recording.cc rust_name.cc session_folder.cc signatures.cc stubs.cc
          supervisor.cc user_frame.cc watch.cc
  USES bindsan_report bindsan_scan bindsan_watch_protocol)
add_dependencies(bindsan_watch bindsan-libtorch-storage bindsan-onnxruntime-storage bindsan-watch)

bindsan_test(frame_names_test
             SOURCES epilogue_test.cc perf_map_test.cc rust_name_test.cc user_frame_test.cc
             USES bindsan_watch)
