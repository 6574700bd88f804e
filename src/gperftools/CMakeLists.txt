# It holds all of tickwalk and exports none of it, so it can be preloaded alone.
add_library(tickwalk_gperftools SHARED profiler.cc)
tickwalk_set_library_options(tickwalk_gperftools)
target_link_libraries(tickwalk_gperftools PRIVATE tickwalk_objects tickwalk_core_objects)
target_link_options(tickwalk_gperftools PRIVATE
  "LINKER:-z,now,-z,nodelete,--gc-sections,--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(tickwalk_gperftools PROPERTIES OUTPUT_NAME tickwalk-gperftools
                                                     LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
