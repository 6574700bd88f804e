foreach(check demo own_handler headers static_install fetched_and_shared core_alone
              sanitized_hosts unloaded_plugin released packages)
  add_test(NAME package.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check}
                                         ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(package.${check} PROPERTIES TIMEOUT 600)
endforeach()
# The longest starts first.
set_tests_properties(package.fetched_and_shared PROPERTIES COST 1000)
