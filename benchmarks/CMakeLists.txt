if(TICKWALK_SANITIZER)
  return()
endif()
find_package(benchmark REQUIRED)
find_package(absl REQUIRED)
find_library(LIBUNWIND unwind REQUIRED)

add_executable(walk_benchmark walk_benchmark.cc)
tickwalk_use_internals(walk_benchmark)
foreach(variant omit no-omit)
  string(MAKE_C_IDENTIFIER ${variant} name)
  add_library(distinct_frames_${name} OBJECT distinct_frames.cc)
  tickwalk_set_options(distinct_frames_${name})
  target_compile_options(distinct_frames_${name} PRIVATE -f${variant}-frame-pointer)
  target_compile_definitions(distinct_frames_${name} PRIVATE DESCEND=Descend_${name})
  target_link_libraries(walk_benchmark PRIVATE distinct_frames_${name})
endforeach()
target_compile_options(walk_benchmark PRIVATE -fno-omit-frame-pointer)
target_link_libraries(walk_benchmark PRIVATE tickwalk_core_objects benchmark::benchmark absl::stacktrace
                                             ${LIBUNWIND})

add_library(real_ticks MODULE real_ticks.cc)
tickwalk_set_options(real_ticks)
target_link_libraries(real_ticks PRIVATE tickwalk::core ${LIBUNWIND})
# Its calls of tickwalk are direct, as in a program that links it.
target_link_options(real_ticks PRIVATE "LINKER:-z,now,--exclude-libs,ALL")

add_executable(runtime_benchmark runtime_benchmark.cc)
tickwalk_set_options(runtime_benchmark)
target_compile_definitions(runtime_benchmark PRIVATE
  SPLIT_SCRIPT="${PROJECT_SOURCE_DIR}/tests/fixtures/split.lua")
target_link_libraries(runtime_benchmark PRIVATE lua_profile_library tickwalk::tickwalk benchmark::benchmark)

add_executable(profiler_benchmark profiler_benchmark.cc)
tickwalk_use_internals(profiler_benchmark)
target_compile_definitions(profiler_benchmark PRIVATE LIBLLVM="${LIBLLVM}")
target_link_libraries(profiler_benchmark PRIVATE tickwalk_objects tickwalk_core_objects test_workloads)

add_executable(flush_benchmark flush.cc)
tickwalk_set_options(flush_benchmark)
target_link_libraries(flush_benchmark PRIVATE tickwalk::tickwalk test_workloads)
