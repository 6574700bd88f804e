add_test(NAME gperftools COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_BINARY_DIR})
set_tests_properties(gperftools PROPERTIES TIMEOUT 300)
