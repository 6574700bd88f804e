list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/posix/deadline_timer.cc
  platform/posix/dynamic_library.cc
  platform/posix/fiber_probe.cc
  platform/posix/interrupt.cc
  platform/posix/sanitizer.cc
  platform/posix/thread.cc)
list(APPEND TICKWALK_PLATFORM_FILE_SOURCES platform/posix/file.cc)
list(APPEND TICKWALK_PLATFORM_LIBRARIES -pthread ${CMAKE_DL_LIBS})
