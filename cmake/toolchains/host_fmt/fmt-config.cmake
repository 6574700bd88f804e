# Debian has no fmt for MinGW, but the host's headers serve as a header-only one.
if(NOT TARGET fmt::fmt)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/host_headers)
  file(CREATE_LINK /usr/include/fmt ${CMAKE_BINARY_DIR}/host_headers/fmt SYMBOLIC)
  add_library(fmt::fmt INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${CMAKE_BINARY_DIR}/host_headers)
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
endif()
