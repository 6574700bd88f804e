find_package(CLI11 REQUIRED)
add_executable(tickwalk_command main.cc report.cc)
tickwalk_use_internals(tickwalk_command)
set_target_properties(tickwalk_command PROPERTIES OUTPUT_NAME tickwalk
                                                  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(tickwalk_command PRIVATE TICKWALK_VERSION="${PROJECT_VERSION}")
target_link_libraries(tickwalk_command PRIVATE tickwalk_objects tickwalk_core_objects CLI11::CLI11)

add_library(tickwalk_code_readers OBJECT
  record/code_history.cc
  record/jit_dump_reader.cc
  record/perf_map_reader.cc)
tickwalk_use_internals(tickwalk_code_readers)
target_link_libraries(tickwalk_code_readers PRIVATE tickwalk_objects)

check_cxx_source_compiles("#include <gnu/libc-version.h>
  int main() {}" TICKWALK_HAS_GLIBC)
if(NOT TICKWALK_OS STREQUAL "linux" OR NOT TICKWALK_HAS_GLIBC OR TICKWALK_SANITIZER)
  target_sources(tickwalk_command PRIVATE no_record.cc)
  return()
endif()

# It brings its own C++ runtime, hidden, so the program's may be any or none.
add_library(tickwalk_agent MODULE agent/agent.cc agent/wrappers.cc)
tickwalk_set_library_options(tickwalk_agent)
target_compile_definitions(tickwalk_agent PRIVATE TICKWALK_VERSION="${PROJECT_VERSION}")
target_link_libraries(tickwalk_agent PRIVATE tickwalk_core_objects)
target_link_options(tickwalk_agent PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-z,now,-z,nodelete,--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map"
  "LINKER:--wrap=pthread_create,--wrap=sigaction,--wrap=pthread_sigmask")
set_target_properties(tickwalk_agent PROPERTIES OUTPUT_NAME tickwalk-agent
                                                LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(RELATIVE_PATH agent_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tickwalk)
target_sources(tickwalk_command PRIVATE
  record/child_process.cc
  record/code_files.cc
  record/code_mappings.cc
  record/process_tree.cc
  record/profile_writer.cc
  record/program_check.cc
  record/record.cc
  record/recorder.cc)
target_compile_definitions(tickwalk_command PRIVATE TICKWALK_AGENT_FOLDER="${agent_folder}"
                           TICKWALK_AGENT_NAME="$<TARGET_FILE_NAME:tickwalk_agent>")
target_link_libraries(tickwalk_command PRIVATE tickwalk_code_readers)
add_dependencies(tickwalk_command tickwalk_agent)
