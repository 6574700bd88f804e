# Whole programs, which need no test framework and so are built for every target.
if(TICKWALK_SANITIZER STREQUAL "thread")
  return()
endif()

function(add_host name)
  cmake_parse_arguments(PARSE_ARGV 1 host "" "" "SOURCES;LINK;ARGUMENTS")
  add_executable(${name} ${host_SOURCES})
  tickwalk_use_internals(${name})
  target_link_libraries(${name} PRIVATE ${host_LINK} tickwalk::core)
  if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    add_test(NAME ${name} COMMAND ${name} ${host_ARGUMENTS})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
  endif()
endfunction()

if(TICKWALK_OS STREQUAL "unsupported")
  add_host(unsupported_host SOURCES unsupported_host.cc LINK tickwalk::tickwalk)
  return()
endif()

# chain_host knows the chain's functions by their order.
foreach(variant omit no-omit)
  add_library(chain_${variant} OBJECT chain.c)
  target_compile_options(chain_${variant} PRIVATE -O2 -f${variant}-frame-pointer
    $<$<C_COMPILER_ID:GNU>:-fno-toplevel-reorder -fno-reorder-blocks-and-partition>)
endforeach()
add_library(chain_host OBJECT chain_host.cc)
tickwalk_use_internals(chain_host)

set(family $<IF:$<BOOL:${WIN32}>,windows,posix>)
add_host(hostile_host SOURCES hostile_host.cc ${family}_guarded_pages.cc LINK chain_no-omit)
if(TICKWALK_SANITIZER)  # It would add calls to the chain.
  return()
endif()

add_host(chain_with_frame_pointers LINK chain_host chain_no-omit ARGUMENTS ${TICKWALK_CHAIN_CHECK})
add_host(chain_without_frame_pointers LINK chain_host chain_omit ARGUMENTS ${TICKWALK_CHAIN_CHECK})

add_library(call_back MODULE call_back.c)
set(library $<TARGET_FILE:call_back>)
if(WIN32)
  add_host(windows_locks_host SOURCES windows_locks_host.cc ARGUMENTS ${library})
  if(TARGET tickwalk AND TICKWALK_CPU STREQUAL "x64")
    add_host(windows_cycles_host SOURCES windows_cycles_host.cc LINK tickwalk::tickwalk)
  endif()
else()
  add_host(posix_frames_host SOURCES posix_frames_host.cc LINK ${CMAKE_DL_LIBS} ARGUMENTS ${library})
  if(TARGET tickwalk)
    set(sources signal ${TICKWALK_MORE_SOURCES})
    if(NOT QEMU OR QEMU STREQUAL "system")  # Timers are refused under qemu-user.
      list(APPEND sources timer)
    endif()
    add_host(profiler_host SOURCES profiler_host.cc LINK tickwalk::tickwalk ARGUMENTS ${sources})
    target_compile_options(profiler_host PRIVATE -g)
  endif()
endif()

if(CMAKE_CROSSCOMPILING AND TARGET tickwalk_agent)
  add_test(NAME record_names_a_host COMMAND tickwalk_command record -o host.html -- $<TARGET_FILE:chain_without_frame_pointers>)
  set_tests_properties(record_names_a_host PROPERTIES PASS_REGULAR_EXPRESSION "Top functions.*[Cc]hain.*wrote host.html")
endif()

if(WIN32 AND TARGET self_profile)
  add_test(NAME self_profile COMMAND self_profile)
  set_tests_properties(self_profile PROPERTIES PASS_REGULAR_EXPRESSION "truncated [0-2]\\..*Call tree.*RunQueries.*Execute")
endif()

if(NOT CMAKE_CROSSCOMPILING AND NOT BUILD_SHARED_LIBS AND NOT TICKWALK_CORE_ONLY)
  foreach(linker bfd gold lld mold)
    foreach(mode pie no-pie static static-pie)
      if(NOT "${linker} ${mode}" STREQUAL "gold static-pie")  # gold has no such mode.
        add_host(chain_${linker}_${mode} LINK chain_host chain_omit -fuse-ld=${linker} -${mode})
      endif()
    endforeach()
  endforeach()
endif()
