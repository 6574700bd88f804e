enable_language(C)
# Lines and inlined functions are all that the tests need of their own debug data.
if(CMAKE_BUILD_TYPE STREQUAL "RelWithDebInfo" AND NOT CMAKE_CROSSCOMPILING)
  string(APPEND CMAKE_CXX_FLAGS_RELWITHDEBINFO " -g1")
endif()
add_subdirectory(hosts)
add_subdirectory(platform)
if(CMAKE_CROSSCOMPILING AND TARGET tickwalk_agent)
  add_subdirectory(fixtures)
  add_subdirectory(record)
  if(QEMU STREQUAL "system")
    add_subdirectory(vm)
  endif()
endif()
# The rest single-steps and links real libraries, so it is for one machine.
if(TICKWALK_CORE_ONLY OR CMAKE_CROSSCOMPILING OR NOT "${TICKWALK_OS} ${TICKWALK_CPU}" STREQUAL "linux x64")
  return()
endif()

find_package(GTest REQUIRED)

find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
if(NOT TARGET lua_profile OR NOT TARGET tiny_vm)
  message(FATAL_ERROR "The tests need the examples, Lua 5.4 and xbyak; or use -DBUILD_TESTING=OFF")
endif()
find_program(GCC gcc REQUIRED)
find_program(CLANG clang REQUIRED)
include(GoogleTest)
execute_process(COMMAND llvm-config --link-shared --libfiles OUTPUT_VARIABLE llvm_path
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(LIBLLVM ${llvm_path} CACHE FILEPATH "A large library, to test and measure with")
add_subdirectory(fixtures)

add_library(test_workloads STATIC support/workloads.cc)
tickwalk_set_options(test_workloads)
target_include_directories(test_workloads PUBLIC .)
# Lua is linked statically and not exported. As a guest it would change the walk of every test.
target_include_directories(test_workloads SYSTEM PRIVATE ${LUA_INCLUDE_DIRS})
target_link_libraries(test_workloads PRIVATE SQLite::SQLite3 ZLIB::ZLIB -l:liblua5.4.a ${CMAKE_DL_LIBS})

add_library(test_support STATIC support/helpers.cc support/profiles.cc support/single_stepper.cc
  $<TARGET_OBJECTS:tickwalk_core_objects> $<TARGET_OBJECTS:tickwalk_objects>
  $<TARGET_OBJECTS:tickwalk_record> $<TARGET_OBJECTS:tickwalk_push_objects>)
tickwalk_use_internals(test_support)
target_link_libraries(test_support PUBLIC test_workloads tickwalk_core_objects tickwalk_objects tickwalk_push_objects
                                          GTest::gmock GTest::gtest_main)

execute_process(COMMAND ${GCC} -print-file-name=libc.so.6 OUTPUT_VARIABLE libc_path
                OUTPUT_STRIP_TRAILING_WHITESPACE)

function(tickwalk_add_test name)
  add_executable(${name} ${ARGN})
  tickwalk_use_internals(${name})
  target_link_libraries(${name} PRIVATE test_support)
  target_compile_definitions(${name} PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}/fixtures"
                                             LIBC_PATH="${libc_path}" $<$<BOOL:${TICKWALK_SANITIZER}>:SANITIZED>)
  add_dependencies(${name} fixtures)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TICKWALK_BATCHES} UNITY_BUILD_BATCH_SIZE 10)
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300
                       ENVIRONMENT "TSAN_OPTIONS=die_after_fork=0")
endfunction()

tickwalk_add_test(concurrent_tests
  session/always_on_test.cc
  session/profiler_test.cc
  session/spans_test.cc
  push/pusher_test.cc
  runtime/code_index_test.cc
  sampling/ring_test.cc
  sampling/sample_buffer_test.cc
  sampling/sampler_test.cc)

# ThreadSanitizer delays signals, so under it a tick's registers are out of date.
if(TICKWALK_SANITIZER STREQUAL "thread")
  return()
endif()

add_library(other_cpus STATIC
  ${PROJECT_SOURCE_DIR}/src/arch/aarch64/instructions.cc
  ${PROJECT_SOURCE_DIR}/src/arch/arm/a32.cc
  ${PROJECT_SOURCE_DIR}/src/arch/arm/exidx.cc
  ${PROJECT_SOURCE_DIR}/src/arch/arm/thumb.cc
  ${PROJECT_SOURCE_DIR}/src/arch/mips/instructions.cc
  ${PROJECT_SOURCE_DIR}/src/arch/riscv64/instructions.cc)
tickwalk_use_internals(other_cpus)

tickwalk_add_test(unit_tests
  analysis/blame_test.cc
  analysis/values_test.cc
  arch/cpus_test.cc
  arch/x86_test.cc
  base/logarithm_test.cc
  base/stack_registry_test.cc
  c_api/c_api_test.cc
  c_api/profiles_test.cc
  formats/reading_test.cc
  formats/text_formats_test.cc
  guests/damaged_memory_test.cc
  guests/python_test.cc
  guests/versions_test.cc
  guests/guest_frames_test.cc
  heap/live_blocks_test.cc
  ledger/heap_account_test.cc
  ledger/ledger_test.cc
  ledger/run_account_test.cc
  ledger/stop_account_test.cc
  ledger/tick_account_test.cc
  ledger/tick_interval_test.cc
  ledger/wait_account_test.cc
  model/address_map_test.cc
  outside/perf_decoder_test.cc
  outside/stillness_check_test.cc
  process/descendants_test.cc
  process/outside_walk_test.cc
  process/page_copies_test.cc
  sampling/listing_schedule_test.cc
  session/profile_builder_test.cc
  session/profile_queries_test.cc
  symbols/symbol_cache_test.cc
  symbols/symbols_test.cc
  session/attribution_test.cc
  session/host_test.cc
  session/save_test.cc
  symbols/code_files_test.cc
  runtime/code_events_test.cc
  runtime/hosts_test.cc
  runtime/scopes_test.cc
  unwind/single_step_test.cc
  unwind/tables_test.cc
  unwind/walker_test.cc)
target_link_libraries(unit_tests PRIVATE frame_shapes other_cpus tiny_vm_library)
target_compile_definitions(unit_tests PRIVATE LUA_PROFILE="$<TARGET_FILE:lua_profile>"
                                              FIXTURE_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_dependencies(unit_tests lua_profile)

if(TICKWALK_SANITIZER)
  add_subdirectory(fuzz)
endif()

# These replace the allocator, or build programs of their own.
if(NOT TICKWALK_SANITIZER)
  tickwalk_add_test(signal_safety_tests unwind/signal_safety_test.cc)
  tickwalk_add_test(memory_tests memory/memory_test.cc)
  tickwalk_add_test(system_table_tests unwind/system_tables_test.cc)
  target_link_libraries(system_table_tests PRIVATE dw elf)
  target_compile_definitions(system_table_tests PRIVATE LIBLLVM="${LIBLLVM}")
  # A compiler may drop them without a word, and only speed would show it.
  foreach(name cached_walk walk_stack pprof_reader)
    string(REPLACE pprof_reader "(pprof_reader.cc|unity_src_formats)" object /${name})
    add_test(NAME prefetches_survive.${name} COMMAND objdump --disassemble
             $<FILTER:$<TARGET_OBJECTS:tickwalk_core_objects>$<SEMICOLON>$<TARGET_OBJECTS:tickwalk_objects>,INCLUDE,${object}>)
    set_tests_properties(prefetches_survive.${name} PROPERTIES PASS_REGULAR_EXPRESSION "\tprefetch")
  endforeach()
  add_executable(soak soak/soak.cc)
  tickwalk_set_options(soak)
  target_compile_definitions(soak PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}/fixtures")
  target_link_libraries(soak PRIVATE tickwalk::tickwalk tickwalk::heap test_workloads ${CMAKE_DL_LIBS})
  add_dependencies(soak fixtures)
  add_test(NAME soak COMMAND soak 12)
  set_tests_properties(soak PROPERTIES PROCESSORS 2)
  add_subdirectory(package)
  add_subdirectory(record)
  add_subdirectory(harm)
  add_subdirectory(guests)
  add_subdirectory(gperftools)
  add_executable(named_twice cli/named_twice.cc)
  tickwalk_set_options(named_twice)
  target_link_libraries(named_twice PRIVATE tickwalk::tickwalk)
  foreach(check report symbols_later debuginfod address_limit hostile_sizes many_stacks go_pprof browser
                selects values perf_script merges gate listings server page_chromium page_firefox)
    add_test(NAME command.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/check.sh ${check} ${PROJECT_BINARY_DIR})
    set_tests_properties(command.${check} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
  foreach(check first_screen chores names words completions top)
    add_test(NAME manners.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/check_manners.sh ${check} ${PROJECT_BINARY_DIR})
    set_tests_properties(manners.${check} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
  foreach(check official_client troubles secrets)
    add_test(NAME push.${check} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/push/check_push.py ${check} ${PROJECT_BINARY_DIR})
    set_tests_properties(push.${check} PROPERTIES TIMEOUT 300)
  endforeach()
  add_executable(name_addresses symbols/name_addresses.cc)
  tickwalk_use_internals(name_addresses)
  target_link_libraries(name_addresses PRIVATE tickwalk_objects tickwalk_core_objects)
  foreach(compiler gcc clang rustc)
    add_test(NAME names.${compiler} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/symbols/compare_names.py
                                            $<TARGET_FILE:name_addresses> ${compiler})
    set_tests_properties(names.${compiler} PROPERTIES TIMEOUT 300)
  endforeach()
  foreach(walk labelled guest)
    add_test(NAME single_step.${walk} COMMAND unit_tests --gtest_filter=SingleStep*)
    set_tests_properties(single_step.${walk} PROPERTIES ENVIRONMENT SINGLE_STEP_WALK=${walk})
  endforeach()
  # The modules are listed before the steps begin, so one that comes later is left out.
  add_test(NAME single_step.copied COMMAND unit_tests --gtest_filter=SingleStep*-*LoadingAndUnloading*)
  set_tests_properties(single_step.copied PROPERTIES ENVIRONMENT SINGLE_STEP_WALK=copied)
  add_test(NAME layers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py ${PROJECT_SOURCE_DIR}/src)
  add_test(NAME perf_reads_the_jitdump
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runtime/check_perf.sh $<TARGET_FILE:tiny_vm>)
  set_tests_properties(perf_reads_the_jitdump PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
