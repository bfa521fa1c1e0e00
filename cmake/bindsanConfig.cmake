# For find_package(bindsan).
include("${CMAKE_CURRENT_LIST_DIR}/bindsanTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/BindsanFuzz.cmake")
set_property(GLOBAL PROPERTY BINDSAN_SOURCES "${CMAKE_CURRENT_LIST_DIR}/../../../share/bindsan")
