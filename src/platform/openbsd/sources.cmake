include(${CMAKE_CURRENT_LIST_DIR}/../posix/portable.cmake)
