list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/generic/deadline_timer.cc
  platform/generic/no_dynamic_library.cc
  platform/generic/no_fibers.cc
  platform/generic/no_sanitizer.cc
  platform/generic/no_perf_file.cc
  platform/generic/no_signal_trampoline.cc
  platform/generic/no_thread_timer.cc
  platform/generic/shared_descriptors.cc
  platform/unsupported/system.cc)
list(APPEND TICKWALK_PLATFORM_DEFINITIONS
  TICKWALK_TARGET_NAME="${CMAKE_SYSTEM_NAME} for ${CMAKE_SYSTEM_PROCESSOR}")
set(TICKWALK_SYMBOL_READER unnamed)
list(APPEND TICKWALK_PLATFORM_FULL_SOURCES platform/generic/file.cc platform/generic/no_perf_events.cc)
