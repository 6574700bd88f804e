find_package(CLI11 REQUIRED)
find_path(TICKWALK_capstone_INCLUDE_DIR capstone/capstone.h REQUIRED)
find_library(TICKWALK_capstone_LIBRARY capstone REQUIRED)
find_package(re2 CONFIG QUIET)
if(NOT re2_FOUND)  # Debian's has no CMake package.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
  add_library(re2::re2 ALIAS PkgConfig::RE2)
endif()
add_executable(tickwalk_command main.cc ${TICKWALK_REPORT_SOURCES})
tickwalk_compile_in_batches(tickwalk_command "^src/cli")
# It only parses arguments, and optimising CLI11 is the slowest step of the build.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS "-O0;-g1")
target_include_directories(tickwalk_command SYSTEM PRIVATE ${TICKWALK_capstone_INCLUDE_DIR} ${TICKWALK_JSON_INCLUDE_DIR})
tickwalk_use_internals(tickwalk_command)
set_target_properties(tickwalk_command PROPERTIES OUTPUT_NAME tickwalk
                                                  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(tickwalk_command PRIVATE TICKWALK_VERSION="${PROJECT_VERSION}")
target_link_libraries(tickwalk_command PRIVATE tickwalk_record tickwalk_objects tickwalk_core_objects CLI11::CLI11
                                               re2::re2 ${TICKWALK_capstone_LIBRARY})
if(TARGET tickwalk_agent)
  add_dependencies(tickwalk_command tickwalk_agent)
endif()
