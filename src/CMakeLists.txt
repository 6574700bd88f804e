include(CheckCXXSourceCompiles)

# Each library is built from an object library, so that tests can reach its
# internals in a shared build too.
function(tickwalk_add_library target objects export_name output_name)
  tickwalk_set_library_options(${objects})
  add_library(${target} $<TARGET_OBJECTS:${objects}>)
  add_library(tickwalk::${export_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${export_name} OUTPUT_NAME ${output_name} LINKER_LANGUAGE CXX
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    WINDOWS_EXPORT_ALL_SYMBOLS ON INSTALL_RPATH "$ORIGIN")
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(BUILD_SHARED_LIBS)
    target_link_options(${target} PRIVATE ${TICKWALK_SHARED_LINK_OPTIONS})
  endif()
endfunction()

# Only the header is needed: the library is loaded if and when it is selected.
check_cxx_source_compiles("#include <libunwind.h>
  static_assert(sizeof(unw_context_t) == sizeof(ucontext_t));
  int main() { return UNW_INIT_SIGNAL_FRAME; }" TICKWALK_HAS_LIBUNWIND_HEADERS)

include(guests/sources.cmake)
file(GLOB tick_sources CONFIGURE_DEPENDS sampling/sources/*.cc)
add_library(tickwalk_core_objects OBJECT
  base/stack_registry.cc
  base/thread_record.cc
  ledger/wait_account.cc
  arch/code_scan.cc
  arch/frame_height.cc
  arch/frame_tracker.cc
  ${TICKWALK_CPU_SOURCES}
  ${TICKWALK_PLATFORM_SOURCES}
  dwarf/cfi_program.cc
  dwarf/eh_frame.cc
  dwarf/eh_frame_writer.cc
  dwarf/plain_record.cc
  dwarf/unwind_row.cc
  heap/tracker.cc
  runtime/code_events.cc
  runtime/code_index.cc
  runtime/code_info.cc
  runtime/eh_frame_builder.cc
  runtime/jit_dump.cc
  runtime/perf_map.cc
  runtime/return_address.cc
  runtime/scopes.cc
  unwind/dwarf_expression.cc
  unwind/frame_iterator.cc
  unwind/libunwind_$<IF:$<BOOL:${TICKWALK_HAS_LIBUNWIND_HEADERS}>,walk,absent>.cc
  unwind/mixed_walker.cc
  unwind/address_space.cc
  unwind/cached_walk.cc
  unwind/register_tracker.cc
  unwind/rule_finder.cc
  unwind/scope_reader.cc
  unwind/stack_copy.cc
  unwind/stack_reader.cc
  unwind/waiting_stack.cc
  unwind/walk_stack.cc
  unwind/walker.cc
  ${TICKWALK_GUEST_SOURCES}
  sampling/heap_sampler.cc
  sampling/helper_threads.cc
  sampling/library_locks.cc
  sampling/linked_runtime.cc
  sampling/own_thread_view.cc
  sampling/process_sampler.cc
  sampling/record_allocation.cc
  sampling/register_thread.cc
  sampling/perf_attacher.cc
  sampling/sample_record.cc
  sampling/sampler.cc
  sampling/span.cc
  sampling/span_listeners.cc
  sampling/thread_finder.cc
  sampling/tick_driver.cc
  sampling/tick_sender.cc
  sampling/tick_signal.cc
  sampling/tick_slot.cc
  sampling/wait_cause.cc
  sampling/wait_watcher.cc
  ${tick_sources}
  c_api/last_error.cc
  c_api/runtime.cc
  c_api/sampling.cc)
target_include_directories(tickwalk_core_objects SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(tickwalk_core_objects PUBLIC ${TICKWALK_PLATFORM_LIBRARIES})
# They alone may use thread-local storage, which a test checks file by file.
set_source_files_properties(heap/tracker.cc runtime/scopes.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# A host links only the files that it needs, and the walk's inlining is tuned file by file.
tickwalk_compile_in_batches(tickwalk_core_objects "^src/(base|arch|dwarf|platform|unwind|c_api)")
tickwalk_add_library(tickwalk_core tickwalk_core_objects core tickwalk-core)
target_link_libraries(tickwalk_core PRIVATE ${TICKWALK_PLATFORM_LIBRARIES})

# It needs a loader, and the C library's headers as Linux has them.
if(TICKWALK_OS STREQUAL "linux" AND NOT TICKWALK_SANITIZER AND NOT TICKWALK_CORE_ONLY)
  add_subdirectory(heap/wrappers)
endif()

if(TICKWALK_CORE_ONLY)
  # Lets scripts/compile-for check the rest of a system's backend.
  add_library(tickwalk_platform_files OBJECT EXCLUDE_FROM_ALL ${TICKWALK_PLATFORM_FULL_SOURCES})
  tickwalk_set_library_options(tickwalk_platform_files)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/dependencies.cmake)
if(TICKWALK_MISSING)
  message(FATAL_ERROR "tickwalk needs ${TICKWALK_MISSING}, or -DTICKWALK_CORE_ONLY=ON")
endif()
include(symbols/${TICKWALK_SYMBOL_READER}/sources.cmake)
set(TICKWALK_SYMBOL_PACKAGE ${TICKWALK_SYMBOL_PACKAGE} PARENT_SCOPE)
set(TICKWALK_SYMBOL_LIBRARY ${TICKWALK_SYMBOL_LIBRARY} PARENT_SCOPE)
file(GLOB full_sources CONFIGURE_DEPENDS model/*.cc analysis/*.cc formats/*.cc views/*.cc session/*.cc)
# These need libraries that only the command links.
set(TICKWALK_REPORT_SOURCES analysis/name_pattern.cc analysis/selection.cc views/dump_report.cc views/live_table.cc views/instruction_listing.cc views/json_report.cc
                            views/report.cc views/source_listing.cc)
list(TRANSFORM TICKWALK_REPORT_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM full_sources ${TICKWALK_REPORT_SOURCES})
add_library(tickwalk_objects OBJECT
  ${TICKWALK_PLATFORM_FULL_SOURCES}
  ${TICKWALK_SYMBOL_SOURCES}
  ledger/heap_account.cc
  ledger/ledger.cc
  ledger/run_account.cc
  symbols/symbol_cache.cc
  symbols/symbolize.cc
  ${full_sources}
  c_api/profile.cc
  c_api/profiler.cc)

# These two are headers alone, so a host that links the library needs neither.
find_path(TICKWALK_PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(TICKWALK_JSON_INCLUDE_DIR rapidjson/writer.h REQUIRED)
include(views/page/embed.cmake)
target_include_directories(tickwalk_objects SYSTEM PRIVATE ${TICKWALK_PROTOZERO_INCLUDE_DIR}
  ${TICKWALK_JSON_INCLUDE_DIR} ${TICKWALK_SYMBOL_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(tickwalk_objects PUBLIC ${TICKWALK_DEPENDENCIES})
# Presets for emulated targets set this, to halve the time of a build.
target_compile_options(tickwalk_objects PRIVATE ${TICKWALK_FULL_LIBRARY_FLAGS})
tickwalk_compile_in_batches(tickwalk_objects "^src/platform")
tickwalk_add_library(tickwalk tickwalk_objects tickwalk tickwalk)
target_link_libraries(tickwalk PUBLIC tickwalk_core PRIVATE ${TICKWALK_DEPENDENCIES})

if(TICKWALK_PUSH AND TICKWALK_OS STREQUAL "linux")
  add_subdirectory(push)
endif()
if(TICKWALK_COMMAND AND UNIX AND NOT TICKWALK_OS STREQUAL "unsupported")
  add_subdirectory(record)
  add_subdirectory(cli)
endif()
if(TICKWALK_COMMAND AND TICKWALK_OS STREQUAL "linux" AND NOT TICKWALK_SANITIZER AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(gperftools)
endif()
