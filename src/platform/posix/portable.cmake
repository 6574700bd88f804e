# A POSIX system with ELF, but none of Linux's own calls.
include(${CMAKE_CURRENT_LIST_DIR}/../elf/sources.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)
list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/${TICKWALK_OS}/context_${TICKWALK_CPU}.cc
  platform/${TICKWALK_OS}/system.cc
  platform/generic/no_mapped_path.cc
  platform/generic/not_linux.cc
  platform/generic/shared_descriptors.cc
  platform/posix/portable_memory.cc
  platform/posix/thread_table.cc)
list(APPEND TICKWALK_PLATFORM_FULL_SOURCES platform/generic/no_hints.cc)
