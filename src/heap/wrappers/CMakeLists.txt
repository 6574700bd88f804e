# It is always shared, since a process must have only one. It needs no C++ runtime.
add_library(tickwalk_heap SHARED malloc.cc mmap.cc new.cc system.cc ../tracker.cc ../../platform/posix/cancellation.cc
                                 ../../platform/posix/map_pages.cc)
add_library(tickwalk::heap ALIAS tickwalk_heap)
tickwalk_set_library_options(tickwalk_heap)
# Its thread-local variables must never need malloc, and its own calls of that must stay calls.
target_compile_options(tickwalk_heap PRIVATE -fno-exceptions -fasynchronous-unwind-tables -fno-builtin -ftls-model=initial-exec
                                             -U_FILE_OFFSET_BITS -U_TIME_BITS)
target_link_libraries(tickwalk_heap PRIVATE -pthread ${CMAKE_DL_LIBS})
target_link_options(tickwalk_heap PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-z,now,-z,nodelete,--gc-sections,--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(tickwalk_heap PROPERTIES OUTPUT_NAME tickwalk-heap EXPORT_NAME heap LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
