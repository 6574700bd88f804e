include(${CMAKE_CURRENT_LIST_DIR}/../linux/sources.cmake)
list(TRANSFORM TICKWALK_PLATFORM_SOURCES REPLACE linux/own_descriptors android/shared_descriptors)
list(APPEND TICKWALK_PLATFORM_SOURCES platform/generic/shared_descriptors.cc)
