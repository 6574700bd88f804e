# Chooses the folders under src/arch and src/platform. Each has a sources.cmake.
include(CheckCXXSourceCompiles)

# Asks the compiler, since flags such as -m32 change the CPU but not the system's name.
function(tickwalk_cpu folder condition)
  if(NOT TICKWALK_CPU)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    set(CMAKE_REQUIRED_QUIET ON)
    check_cxx_source_compiles("#if !(${condition})\n#error\n#endif" TICKWALK_IS_${folder})
    if(TICKWALK_IS_${folder})
      set(TICKWALK_CPU ${folder} PARENT_SCOPE)
    endif()
  endif()
endfunction()

function(tickwalk_os folder system_name)
  if(CMAKE_SYSTEM_NAME STREQUAL system_name)
    set(TICKWALK_OS ${folder} PARENT_SCOPE)
  endif()
endfunction()

tickwalk_cpu(x64 "(__x86_64__ && !__ILP32__) || _M_X64")
tickwalk_os(linux Linux)

if(NOT TICKWALK_CPU OR NOT TICKWALK_OS)
  message(FATAL_ERROR "tickwalk supports only Linux on x86-64")
endif()
message(STATUS "tickwalk: ${TICKWALK_OS} on ${TICKWALK_CPU}")
include(${PROJECT_SOURCE_DIR}/src/arch/${TICKWALK_CPU}/sources.cmake)
include(${PROJECT_SOURCE_DIR}/src/platform/${TICKWALK_OS}/sources.cmake)
