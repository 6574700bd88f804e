# The parts of the command that select from a profile.
find_library(LIBRE2 re2 REQUIRED)
add_library(fuzzed_reports STATIC ../../src/analysis/name_pattern.cc ../../src/analysis/selection.cc
                                  ../../src/views/json_report.cc)
tickwalk_use_internals(fuzzed_reports)
target_link_libraries(fuzzed_reports PRIVATE ${LIBRE2})

# The test replays each target's kept inputs. scripts/fuzz looks for new ones.
foreach(name unwind_tables instructions perf_map jit_dump folded pprof debug_data process_files outside_module python
             interpreters perf_script ring_records credentials)
  add_executable(fuzz_${name} ${name}.cc)
  tickwalk_use_internals(fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_reports other_cpus tickwalk_record tickwalk_push_objects tickwalk_objects tickwalk_core_objects)
  add_test(NAME fuzz.${name} COMMAND fuzz_${name} -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${name})
endforeach()
