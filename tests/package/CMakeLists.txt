foreach(check demo own_handler headers static_install shared_install fetch_content core_alone
              sanitized_hosts unloaded_plugin)
  add_test(NAME package.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check}
                                         ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(package.${check} PROPERTIES TIMEOUT 600)
endforeach()
