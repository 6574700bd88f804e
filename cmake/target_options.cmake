# The language level and warnings of everything in this project.
function(tickwalk_set_options target)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON
                                             CXX_EXTENSIONS OFF)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 /EHsc $<$<BOOL:${TICKWALK_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion
                                             $<$<BOOL:${TICKWALK_WERROR}>:-Werror>)
  endif()
endfunction()

# For code that includes the headers under src/.
function(tickwalk_use_internals target)
  tickwalk_set_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src
                                               ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE TICKWALK_CPU=${TICKWALK_CPU}
                                               TICKWALK_CPU_HEADER="arch/${TICKWALK_CPU}/cpu.h")
endfunction()

# For the sources of the two libraries.
function(tickwalk_set_library_options target)
  tickwalk_use_internals(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE ${TICKWALK_PLATFORM_COMPILE_OPTIONS})
  target_compile_definitions(${target} PRIVATE ${TICKWALK_PLATFORM_DEFINITIONS})
endfunction()
