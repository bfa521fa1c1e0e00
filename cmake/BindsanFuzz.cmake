# bindsan_fuzz(<target> HEADERS <file>...
#              [PROFILE <name or file> | SOURCES <path>...] [LIBTORCH <library>...]
#              [PROGRAMS <folder>] [BASE <library>] [BASELINE <file>] [SECONDS <n>])
#
# Instruments the shared library <target>, and adds the tests <target>.fuzz and, with PROGRAMS,
# <target>.replay. LIBTORCH names what the target links to get libtorch; bindsan's plug-in is then
# built against the same one. With BASE, the library as the base branch builds it, the tests fail
# only for what a change has broken. It may be empty, and is best a cache variable.
function(bindsan_fuzz target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROFILE;PROGRAMS;BASE;BASELINE;SECONDS" "HEADERS;SOURCES;LIBTORCH")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_HEADERS)
    message(FATAL_ERROR "bindsan_fuzz(${target}) takes HEADERS, and may take PROFILE, SOURCES, "
                        "LIBTORCH, PROGRAMS, BASE, BASELINE and SECONDS")
  endif()
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "bindsan_fuzz needs clang, and the compiler is ${CMAKE_CXX_COMPILER}")
  endif()

  # libtorch is built with GCC, and later versions of clang name some of its templates differently.
  set(gcc_names -fclang-abi-compat=17)
  # The sanitizer's runtime is bindsan's, so none is linked here.
  target_compile_options(${target} PRIVATE -g -fno-omit-frame-pointer
                         -fsanitize=address,return,fuzzer-no-link ${gcc_names})

  if(arg_LIBTORCH)
    get_property(sources GLOBAL PROPERTY BINDSAN_SOURCES)
    add_library(${target}-bindsan-libtorch MODULE "${sources}/harness/runtime/libtorch_plugin.cc"
                "${sources}/harness/runtime/libtorch_stand_in.cc")
    target_include_directories(${target}-bindsan-libtorch PRIVATE "${sources}")
    target_compile_features(${target}-bindsan-libtorch PRIVATE cxx_std_20)
    target_compile_options(${target}-bindsan-libtorch PRIVATE ${gcc_names})
    target_link_libraries(${target}-bindsan-libtorch PRIVATE ${arg_LIBTORCH})
    # The toolchain's libtorch comes first among system headers, and must not hide this one.
    foreach(user ${target} ${target}-bindsan-libtorch)
      set_property(TARGET ${user} PROPERTY NO_SYSTEM_FROM_IMPORTED ON)
      target_compile_options(${user} PRIVATE --system-header-prefix=ATen/
                             --system-header-prefix=c10/ --system-header-prefix=torch/)
    endforeach()
    # bindsan looks for it beside the library, under the library's name.
    set_target_properties(${target}-bindsan-libtorch PROPERTIES PREFIX "" SUFFIX ".so"
      LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:${target}>"
      OUTPUT_NAME "$<TARGET_FILE_NAME:${target}>.bindsan-libtorch")
  endif()

  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(defines "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  list(TRANSFORM arg_HEADERS PREPEND "--header=")
  list(TRANSFORM arg_SOURCES PREPEND "--source=")
  # They follow the library in one item, since an empty item would become an empty argument.
  string(CONCAT library_and_flags "$<TARGET_FILE:${target}>"
         "$<$<BOOL:${includes}>:$<SEMICOLON>-I$<JOIN:${includes},$<SEMICOLON>-I>>"
         "$<$<BOOL:${defines}>:$<SEMICOLON>-D$<JOIN:${defines},$<SEMICOLON>-D>>")
  set(options --no-config --lib "${library_and_flags}" ${arg_HEADERS} ${arg_SOURCES})
  if(arg_PROFILE)
    list(APPEND options --profile "${arg_PROFILE}")
  endif()
  if(arg_BASE)
    list(APPEND options --base "${arg_BASE}")
  endif()
  if(arg_BASELINE)
    list(APPEND options --baseline "${arg_BASELINE}")
  endif()
  if(NOT arg_SECONDS)
    set(arg_SECONDS 60)
  endif()

  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  add_test(NAME ${target}.fuzz
           COMMAND bindsan::bindsan fuzz ${options} --time ${arg_SECONDS} --out "${out}.fuzz"
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
  if(arg_PROGRAMS)
    add_test(NAME ${target}.replay
             COMMAND bindsan::bindsan replay ${options} --out "${out}.replay" "${arg_PROGRAMS}"
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
  endif()
endfunction()
