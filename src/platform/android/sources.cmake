include(${CMAKE_CURRENT_LIST_DIR}/../linux/sources.cmake)
list(TRANSFORM TICKWALK_PLATFORM_SOURCES REPLACE linux/own_descriptors android/shared_descriptors)
