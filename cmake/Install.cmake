# harness/support/layout.cc finds these parts again.
install(TARGETS bindsan EXPORT bindsanTargets DESTINATION bin)
install(TARGETS bindsan-bench bindsan-fuzz DESTINATION bin)
install(TARGETS bindsan-bench-binding DESTINATION lib)
install(TARGETS bindsan-worker-address bindsan-worker-thread DESTINATION libexec)
install(TARGETS bindsan-libtorch bindsan-onnxruntime bindsan-operators bindsan-watch
        DESTINATION lib/bindsan)
install(TARGETS bindsan-libtorch-storage bindsan-onnxruntime-storage DESTINATION lib/bindsan)
install(DIRECTORY harness/watch/dotnet DESTINATION share/bindsan/harness/watch
        FILES_MATCHING PATTERN *.cs PATTERN obj EXCLUDE)
if(TARGET bindsan-cuda)
  install(TARGETS bindsan-cuda DESTINATION lib/bindsan)
endif()
install(DIRECTORY harness/profiles DESTINATION share/bindsan/harness)
install(DIRECTORY harness/check/rules DESTINATION share/bindsan/harness/check)
install(DIRECTORY harness/runtime DESTINATION share/bindsan/harness)
install(FILES environment.yml DESTINATION share/bindsan)
install(DIRECTORY docs example DESTINATION share/doc/bindsan USE_SOURCE_PERMISSIONS
        PATTERN "*.so" EXCLUDE PATTERN bindsan-out EXCLUDE)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/bindsan)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(bindsanConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT bindsanTargets NAMESPACE bindsan:: DESTINATION lib/cmake/bindsan)
install(FILES cmake/bindsanConfig.cmake cmake/BindsanFuzz.cmake
              "${PROJECT_BINARY_DIR}/bindsanConfigVersion.cmake"
        DESTINATION lib/cmake/bindsan)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES OFF)
include(CPack)
