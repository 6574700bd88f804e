include(${CMAKE_CURRENT_LIST_DIR}/../elf/sources.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../posix/sources.cmake)
list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/linux/context_${TICKWALK_CPU}.cc
  platform/linux/memory.cc
  platform/linux/own_descriptors.cc
  platform/linux/perf_file.cc
  platform/linux/process.cc
  platform/linux/thread.cc
  platform/linux/thread_list.cc
  platform/linux/thread_timer.cc)
list(APPEND TICKWALK_PLATFORM_FULL_SOURCES platform/linux/perf_events.cc)
