# Whole programs that need only tickwalk::core.
if(TICKWALK_SANITIZER STREQUAL "thread")
  return()
endif()

# chain_host knows the chain's functions by their order, and tolerates no calls
# that a sanitizer would add.
foreach(variant omit no-omit)
  add_library(chain_${variant} OBJECT chain.c)
  target_compile_options(chain_${variant} PRIVATE -O2 -f${variant}-frame-pointer
    $<$<C_COMPILER_ID:GNU>:-fno-toplevel-reorder -fno-reorder-blocks-and-partition>)
endforeach()
add_library(chain_host OBJECT chain_host.cc)
tickwalk_use_internals(chain_host)

function(add_chain_test name variant)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE chain_host chain_${variant} tickwalk::core)
  target_link_options(${name} PRIVATE ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()

add_executable(hostile_host hostile_host.cc guarded_pages_posix.cc)
tickwalk_use_internals(hostile_host)
target_link_libraries(hostile_host PRIVATE chain_no-omit tickwalk::core)
add_test(NAME hostile_host COMMAND hostile_host)
set_tests_properties(hostile_host PROPERTIES TIMEOUT 600)

if(TICKWALK_SANITIZER)
  return()
endif()
add_chain_test(chain_with_frame_pointers no-omit)
add_chain_test(chain_without_frame_pointers omit)

if(NOT CMAKE_CROSSCOMPILING AND NOT BUILD_SHARED_LIBS AND NOT TICKWALK_CORE_ONLY)
  foreach(linker bfd gold lld mold)
    foreach(mode pie no-pie static static-pie)
      if(NOT "${linker} ${mode}" STREQUAL "gold static-pie")  # gold has no such mode.
        add_chain_test(chain_${linker}_${mode} omit -fuse-ld=${linker} -${mode})
      endif()
    endforeach()
  endforeach()
endif()
