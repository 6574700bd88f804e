include(${CMAKE_CURRENT_LIST_DIR}/../linux/sources.cmake)
list(TRANSFORM TICKWALK_PLATFORM_SOURCES REPLACE linux/own_descriptors android/shared_descriptors)
list(TRANSFORM TICKWALK_PLATFORM_SOURCES REPLACE posix/cancellation generic/no_cancellation)
list(APPEND TICKWALK_PLATFORM_SOURCES platform/generic/shared_descriptors.cc)
