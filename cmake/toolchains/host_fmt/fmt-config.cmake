# Debian has no fmt for MinGW, but the host's headers serve as a header-only one.
# So do those of protozero and nlohmann-json.
if(NOT TARGET fmt::fmt)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/host_headers)
  foreach(name fmt nlohmann protozero)
    file(CREATE_LINK /usr/include/${name} ${CMAKE_BINARY_DIR}/host_headers/${name} SYMBOLIC)
  endforeach()
  set(TICKWALK_PROTOZERO_INCLUDE_DIR ${CMAKE_BINARY_DIR}/host_headers)
  set(TICKWALK_JSON_INCLUDE_DIR ${CMAKE_BINARY_DIR}/host_headers)
  add_library(fmt::fmt INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${CMAKE_BINARY_DIR}/host_headers)
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
endif()
