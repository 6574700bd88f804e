# A folder with an unread.cc steps through a JIT's frames. Those differ by CPU and
# system, and are known for one pair alone. Any other gets that file instead of the rest.
file(GLOB TICKWALK_GUEST_SOURCES CONFIGURE_DEPENDS guests/*.cc guests/*/*.cc)
file(GLOB stand_ins guests/*/unread.cc)
list(REMOVE_ITEM TICKWALK_GUEST_SOURCES ${stand_ins})
if(NOT "${TICKWALK_OS} ${TICKWALK_CPU}" STREQUAL "linux x64")
  foreach(stand_in ${stand_ins})
    cmake_path(GET stand_in PARENT_PATH folder)
    file(GLOB readers ${folder}/*.cc)
    list(REMOVE_ITEM TICKWALK_GUEST_SOURCES ${readers})
  endforeach()
  list(APPEND TICKWALK_GUEST_SOURCES ${stand_ins})
endif()
