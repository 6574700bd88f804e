# Takes the full library's dependencies from Debian: the static archives in the
# folder `libraries`, and the host's headers, which are the same for every CPU.
include(${CMAKE_CURRENT_LIST_DIR}/host_headers.cmake)
foreach(name zlib.h zconf.h lzma.h lzma zstd.h zstd_errors.h libiberty capstone CLI)
  tickwalk_borrow_headers(headers ${name})
endforeach()
set(ZLIB_INCLUDE_DIR ${headers})
set(ZLIB_LIBRARY ${libraries}/libz.a)
foreach(name lzma zstd iberty capstone)
  set(TICKWALK_${name}_INCLUDE_DIR ${headers})
  set(TICKWALK_${name}_LIBRARY ${libraries}/lib${name}.a)
endforeach()
set(fmt_DIR ${CMAKE_CURRENT_LIST_DIR}/host_packages)
set(CLI11_DIR ${CMAKE_CURRENT_LIST_DIR}/host_packages)
