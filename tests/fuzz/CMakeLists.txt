# The test replays each target's kept inputs. scripts/fuzz looks for new ones.
foreach(name unwind_tables instructions perf_map jit_dump folded pprof debug_data process_files outside_module python
             interpreters perf_script ring_records credentials)
  add_executable(fuzz_${name} ${name}.cc)
  tickwalk_use_internals(fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE other_cpus tickwalk_record tickwalk_push_objects tickwalk_objects tickwalk_core_objects)
  add_test(NAME fuzz.${name} COMMAND fuzz_${name} -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${name})
endforeach()
