add_library(tickwalk_record OBJECT ../symbols/jit_dump_reader.cc ../symbols/perf_map_reader.cc)
tickwalk_use_internals(tickwalk_record)
target_link_libraries(tickwalk_record PRIVATE tickwalk_objects)

if(TICKWALK_OS STREQUAL "linux")
  set(register_layout ${PROJECT_SOURCE_DIR}/src/platform/linux/register_layout_${TICKWALK_CPU}.cc)
  if(NOT EXISTS ${register_layout})
    set(register_layout ${PROJECT_SOURCE_DIR}/src/platform/linux/register_layout_unknown.cc)
  endif()
  # These read what other processes control, so they are fuzzed too.
  file(GLOB process_sources CONFIGURE_DEPENDS ../process/*.cc ../outside/*.cc)
  target_sources(tickwalk_record PRIVATE ${register_layout} ${process_sources})
endif()

if(NOT TICKWALK_OS STREQUAL "linux" OR TICKWALK_SANITIZER)
  target_sources(tickwalk_record PRIVATE no_record.cc)
  tickwalk_compile_in_batches(tickwalk_record "^src/platform")
  return()
endif()

# It brings its own C++ runtime, hidden, so the program's may be any or none.
add_library(tickwalk_agent MODULE agent/agent.cc agent/command_link.cc agent/locked_memory.cc
                                  agent/quiet_terminate.cc agent/wrappers.cc)
set_source_files_properties(agent/wrappers.cc PROPERTIES COMPILE_OPTIONS -fno-exceptions)
tickwalk_set_library_options(tickwalk_agent)
target_compile_definitions(tickwalk_agent PRIVATE TICKWALK_VERSION="${PROJECT_VERSION}")
target_link_libraries(tickwalk_agent PRIVATE tickwalk_core_objects)
# The linker then leaves out of the agent each function of the core that it does not call.
target_compile_options(tickwalk_core_objects PRIVATE -ffunction-sections -fdata-sections)
# Each segment and each page that is touched costs every short program time. So these join segments,
# and put small variables on a few pages, apart from the large tables.
include(CheckLinkerFlag)
foreach(flag -z,noseparate-code --sort-section=alignment)
  string(MAKE_C_IDENTIFIER TICKWALK_LINKS_WITH${flag} is_known)
  check_linker_flag(CXX LINKER:${flag} ${is_known})
  if(${is_known})
    target_link_options(tickwalk_agent PRIVATE LINKER:${flag})
  endif()
endforeach()
target_link_options(tickwalk_agent PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-z,now,-z,nodelete,--gc-sections,--version-script,${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map"
  "LINKER:-wrap,pthread_create,-wrap,sigaction,-wrap,pthread_sigmask,-wrap,sigaltstack,-wrap,malloc")
set_target_properties(tickwalk_agent PROPERTIES OUTPUT_NAME tickwalk-agent
                                                LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

check_cxx_source_compiles("#include <gnu/libc-version.h>
  int main() {}" TICKWALK_HAS_GLIBC)
if(TICKWALK_HAS_GLIBC AND TICKWALK_CPU STREQUAL "x64")
  set(by_cpu ${PROJECT_BINARY_DIR}/by-cpu)
  set(stand_in ${CMAKE_CURRENT_SOURCE_DIR}/agent/stand_in.cc)
  file(MAKE_DIRECTORY ${by_cpu}/heap)
  # Built by hand, so that none of this build's 64-bit flags reach it.
  add_custom_command(OUTPUT ${by_cpu}/i686.so DEPENDS ${stand_in} agent/recording_names.h
    COMMAND ${CMAKE_CXX_COMPILER} -m32 -std=c++20 -O2 -fPIC -shared -nostdlib -fno-exceptions -fno-stack-protector
            -I${PROJECT_SOURCE_DIR}/src ${stand_in} -o ${by_cpu}/i686.so)
  add_custom_target(tickwalk_stand_in DEPENDS ${by_cpu}/i686.so)
  add_dependencies(tickwalk_agent tickwalk_stand_in)
  # These are all the names that glibc gives to x86 CPUs.
  file(CREATE_LINK i686.so ${by_cpu}/i586.so SYMBOLIC)
  foreach(name i586 i686)
    file(CREATE_LINK ../i686.so ${by_cpu}/heap/${name}.so SYMBOLIC)
  endforeach()
  foreach(name x86_64 haswell xeon_phi)
    file(CREATE_LINK ../libtickwalk-agent.so ${by_cpu}/${name}.so SYMBOLIC)
    file(CREATE_LINK ../../libtickwalk-heap.so ${by_cpu}/heap/${name}.so SYMBOLIC)
  endforeach()
endif()

file(RELATIVE_PATH agent_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tickwalk)
file(GLOB record_sources CONFIGURE_DEPENDS *.cc)
list(FILTER record_sources EXCLUDE REGEX no_record)
target_sources(tickwalk_record PRIVATE ${record_sources})
tickwalk_compile_in_batches(tickwalk_record "^src/platform")
target_compile_definitions(tickwalk_record PRIVATE TICKWALK_VERSION="${PROJECT_VERSION}" TICKWALK_AGENT_FOLDER="${agent_folder}"
                           TICKWALK_AGENT_NAME="$<TARGET_FILE_NAME:tickwalk_agent>" TICKWALK_HEAP_NAME="$<TARGET_FILE_NAME:tickwalk_heap>")
