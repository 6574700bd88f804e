list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/generic/deadline_timer.cc
  platform/generic/exports.cc
  platform/generic/not_posix.cc
  platform/generic/no_cancellation.cc
  platform/generic/no_fibers.cc
  platform/generic/not_linux.cc
  platform/generic/map_pages.cc
  platform/generic/shared_descriptors.cc
  platform/unsupported/system.cc)
list(APPEND TICKWALK_PLATFORM_DEFINITIONS
  TICKWALK_TARGET_NAME="${CMAKE_SYSTEM_NAME} for ${CMAKE_SYSTEM_PROCESSOR}")
set(TICKWALK_SYMBOL_READER unnamed)
list(APPEND TICKWALK_PLATFORM_FULL_SOURCES platform/generic/file.cc platform/generic/no_hints.cc)
