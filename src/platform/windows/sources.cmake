list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/generic/exports.cc
  platform/generic/not_posix.cc
  platform/generic/no_cancellation.cc
  platform/generic/no_fibers.cc
  platform/generic/not_linux.cc
  platform/generic/map_pages.cc
  platform/generic/shared_descriptors.cc
  platform/windows/context_${TICKWALK_CPU}.cc
  platform/windows/deadline_timer.cc
  platform/windows/interrupt.cc
  platform/windows/memory.cc
  platform/windows/modules.cc
  platform/windows/pe_image.cc
  platform/windows/thread.cc
  platform/windows/thread_list.cc)
list(APPEND TICKWALK_PLATFORM_DEFINITIONS NOMINMAX=1 WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0602)
set(TICKWALK_SYMBOL_READER dbghelp)
list(APPEND TICKWALK_PLATFORM_FULL_SOURCES platform/generic/file.cc platform/generic/no_hints.cc)
