# What GitHub is given: the Action, the workflows' scripts, and SARIF.
add_test(NAME Services.ActionPassesAHarmlessChangeAndFailsAHarmfulOne
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/action_test.sh" "$<TARGET_FILE_DIR:bindsan>" "${BINDSAN_TOOLCHAIN}")
add_test(NAME Services.BenchmarkHistoryOutlivesTheRunner
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_history_test.sh")
add_test(NAME Services.SarifAndActionPassTheirSchemas
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/schemas_test.sh" "$<TARGET_FILE:bindsan>"
                 "${BINDSAN_VARIANT_FOLDER}" "${CMAKE_CURRENT_BINARY_DIR}/tools")
