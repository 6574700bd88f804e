foreach(program guest splits)
  add_executable(${program} ${program}.cc)
  tickwalk_set_options(${program})
  target_include_directories(${program} PRIVATE ..)
  target_link_libraries(${program} PRIVATE -pthread ${CMAKE_DL_LIBS})
endforeach()

foreach(check passes_things_on keeps_the_profile follows_children interrupts_no_call leaves_habits_alone
              sources true_times perf_events names_what_is_gone keeps_a_schedule refuses_clearly
              real_programs ordinary_user)
  add_test(NAME record.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check} ${PROJECT_BINARY_DIR})
  set_tests_properties(record.${check} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
