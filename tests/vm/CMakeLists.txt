# The GoogleTest suites that need neither x86 nor a compiler, for scripts/run-in-vm.
include(${PROJECT_SOURCE_DIR}/cmake/toolchains/host_headers.cmake)
foreach(name gtest gmock boost)
  tickwalk_borrow_headers(headers ${name})
endforeach()
file(GLOB libraries ${ROOT}/usr/lib/*-linux-*)
target_include_directories(boost_fibers SYSTEM PRIVATE ${headers})
set_target_properties(boost_fibers PROPERTIES LINK_LIBRARIES ${libraries}/libboost_context.a)

set(sources
  c_api/c_api_test.cc
  formats/reading_test.cc
  process/outside_walk_test.cc
  sampling/sample_buffer_test.cc
  sampling/sampler_test.cc
  session/attribution_test.cc
  session/host_test.cc
  session/profiler_test.cc
  session/save_test.cc
  support/helpers.cc
  support/profiles.cc)
list(TRANSFORM sources PREPEND ../)
add_executable(portable_tests ${sources})
tickwalk_use_internals(portable_tests)
target_include_directories(portable_tests PRIVATE ..)
target_include_directories(portable_tests SYSTEM PRIVATE ${headers})
target_compile_definitions(portable_tests PRIVATE FIXTURES="${PROJECT_BINARY_DIR}/tests/fixtures"
                                                  FIXTURE_SOURCES="${PROJECT_SOURCE_DIR}/tests/fixtures")
# From an archive the linker takes only what the tests call, and so not what needs the command.
add_library(record_archive STATIC $<TARGET_OBJECTS:tickwalk_record>)
target_link_libraries(portable_tests PRIVATE record_archive tickwalk_objects tickwalk_core_objects
  ${libraries}/libgmock.a ${libraries}/libgtest_main.a ${libraries}/libgtest.a)
add_test(NAME portable_tests COMMAND portable_tests)
