add_library(harm_habits OBJECT habits.cc)
add_executable(habits $<TARGET_OBJECTS:harm_habits>)
add_executable(habits_profiled $<TARGET_OBJECTS:harm_habits> ../support/profiled.cc)
add_executable(jail jail.cc)
foreach(target harm_habits habits habits_profiled jail)
  tickwalk_set_options(${target})
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE seccomp -pthread ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(habits_profiled PRIVATE tickwalk::tickwalk)

foreach(check cancellation jumps inherited_filters refused_timers own_filters handler_calls never_refreshes sanitizers
              limits many_threads one_thread collected_signals secrets children_without_agent set_id_children
              layouts deleted_libraries refused_copies)
  add_test(NAME harm.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check} ${PROJECT_BINARY_DIR})
  set_tests_properties(harm.${check} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
