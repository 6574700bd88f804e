# Each system's context reader, run on Linux against a context whose registers
# all differ. The layouts are written from each system's documented fields.
if(NOT TICKWALK_OS STREQUAL "linux" OR NOT TICKWALK_CPU MATCHES "^(x64|ia32|arm)$"
   OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  return()
endif()

foreach(system freebsd netbsd openbsd solaris)
  set(reader ${PROJECT_SOURCE_DIR}/src/platform/${system}/context_${TICKWALK_CPU}.cc)
  if(EXISTS ${reader})
    add_executable(context_${system} context_host.cc ${reader})
    tickwalk_use_internals(context_${system})
    target_include_directories(context_${system} BEFORE PRIVATE layouts)
    # Else clang-tidy would lend these headers to the readers' neighbours.
    set_target_properties(context_${system} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_compile_definitions(context_${system} PRIVATE LAYOUT="${system}_${TICKWALK_CPU}.h")
    add_test(NAME context_${system} COMMAND context_${system})
  endif()
endforeach()
