# debian_libraries.cmake has put the host's headers beside zlib's.
if(NOT TARGET CLI11::CLI11)
  add_library(CLI11::CLI11 INTERFACE IMPORTED)
  target_include_directories(CLI11::CLI11 INTERFACE ${ZLIB_INCLUDE_DIR})
endif()
