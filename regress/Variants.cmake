# Test bindings, each built once as it is and once for each of its faults.

set(BINDSAN_VARIANT_FOLDER "${PROJECT_BINARY_DIR}/lib/variants")
set(binding_flags -O1 -ffunction-sections -fsanitize=address,return,fuzzer-no-link)

# Code of a test binding, compiled as a maintainer would for fuzzing.
function(binding_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_property(TARGET ${name} PROPERTY POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${binding_flags}>")
endfunction()

# Links lib<binding>-<variant>.so from the objects in ARGN. Where two define a symbol, the first wins.
function(binding_variant binding variant)
  set(name ${binding}-${variant})
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${name} MODULE ${objects})
  set_property(TARGET ${name} PROPERTY LIBRARY_OUTPUT_DIRECTORY "${BINDSAN_VARIANT_FOLDER}")
  set_property(TARGET ${name} PROPERTY LINKER_LANGUAGE CXX)
  target_link_options(${name} PRIVATE LINKER:--allow-multiple-definition,--gc-sections)
  target_link_libraries(${name} PRIVATE ${${binding}_libraries})
  add_dependencies(bindsan-variants ${name})
endfunction()

# A variant in which the definitions of one source file win over the correct ones.
function(binding_variant_from_file binding variant source)
  binding_objects(${binding}_${variant}_objects "${source}")
  binding_variant(${binding} ${variant} ${binding}_${variant}_objects ${binding}_correct)
endfunction()

# A variant in which each function in ARGN is replaced by <fault>_in_<function>.
function(binding_variant_replacing binding fault)
  binding_variant(${binding} ${fault} ${binding}_correct ${binding}_faults)
  foreach(function IN LISTS ARGN)
    target_link_options(${binding}-${fault} PRIVATE "LINKER:--defsym=${function}=${fault}_in_${function}")
  endforeach()
endfunction()

# The correct variant, from the objects <binding>_correct, and one for each line of faults.txt in
# `folder`, with the replacements in <binding>_faults.
function(binding_variants binding folder)
  binding_variant(${binding} correct ${binding}_correct)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/faults.txt")
  file(STRINGS "${folder}/faults.txt" lines REGEX "^[a-z]")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "^([^ ]+) +([^ ]+)" ignored "${line}")
    set(fault ${CMAKE_MATCH_1})
    string(REPLACE "," ";" replaced "${CMAKE_MATCH_2}")
    if(replaced STREQUAL "-")
      binding_variant_from_file(${binding} ${fault} "${folder}/faults/${fault}.cc")
    else()
      binding_variant_replacing(${binding} ${fault} ${replaced})
    endif()
  endforeach()

  file(STRINGS "${folder}/faults.txt" lines REGEX "^\\+")
  foreach(line IN LISTS lines)
    string(REGEX MATCHALL "[a-z_]+" faults "${line}")
    list(POP_FRONT faults variant)
    binding_variant(${binding} ${variant} ${binding}_correct ${binding}_faults)
    foreach(fault IN LISTS faults)
      get_property(options TARGET ${binding}-${fault} PROPERTY LINK_OPTIONS)
      target_link_options(${binding}-${variant} PRIVATE ${options})
    endforeach()
  endforeach()
endfunction()

add_custom_target(bindsan-variants)
