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

# Most of a file's time goes on the same headers and templates as its neighbours', so
# with TICKWALK_BATCHES those of one folder are compiled as one. Folders that match
# `apart` are not. Call it once the target has all its sources.
function(tickwalk_compile_in_batches target apart)
  if(NOT TICKWALK_BATCHES)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    if(source MATCHES "^[^$]*\\.cc$" AND NOT folder MATCHES "${apart}")
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
