# cmake -DROOT=<checkout> -P CheckLayers.cmake
#
# Fails if a file includes one of a later layer. Tests may include anything.
cmake_minimum_required(VERSION 3.25)

set(layers support runtime api program finding exec reproducer triage report worker generator infer
           scan campaign trend check watch testing cli)
list(TRANSFORM layers PREPEND harness/)
list(APPEND layers fuzz regress bench)

# Sets `layer` to the place of a path in that order, or to -1.
function(find_layer path)
  string(REGEX MATCH "^(harness/)?[^/]+" folder "${path}")
  list(FIND layers "${folder}" index)
  set(layer ${index} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/harness/*.h" "${ROOT}/harness/*.cc"
     "${ROOT}/fuzz/*.h" "${ROOT}/fuzz/*.cc")
list(FILTER files EXCLUDE REGEX "_test\\.cc$|^fuzz/parsers/")
foreach(file IN LISTS files)
  find_layer("${file}")
  set(own_layer ${layer})
  if(own_layer EQUAL -1)
    message(SEND_ERROR "${file} is in no layer; add its folder to cmake/CheckLayers.cmake")
  endif()
  file(STRINGS "${ROOT}/${file}" includes REGEX "^#include \"")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "^#include \"([^\"]*)\".*" "\\1" included "${include}")
    find_layer("${included}")
    if(layer GREATER own_layer OR included MATCHES "\\.\\.")
      message(SEND_ERROR "${file} includes ${included}, which is of a later layer")
    endif()
  endforeach()
endforeach()
