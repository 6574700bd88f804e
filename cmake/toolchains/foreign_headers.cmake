# Clang and libc++ 15, which still knows Solaris, over the system headers in the
# folder HEADERS. There are no libraries, so nothing can be linked.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TRIPLE HEADERS)
if(TRIPLE MATCHES android)
  set(CMAKE_SYSTEM_NAME Android)
  set(CMAKE_SYSTEM_VERSION 1)  # CMake then looks for no NDK.
elseif(TRIPLE MATCHES openbsd)
  set(CMAKE_SYSTEM_NAME OpenBSD)
else()
  set(CMAKE_SYSTEM_NAME SunOS)
endif()
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_CXX_COMPILER clang++-15)
set(CMAKE_CXX_COMPILER_TARGET ${TRIPLE})
set(libcxx $ENV{TICKWALK_TOOLS}/debian-amd64/usr/lib/llvm-15/include/c++/v1)
set(mended ${CMAKE_BINARY_DIR}/mended_libcxx)
set(CMAKE_CXX_FLAGS_INIT "-nostdlibinc -nostdinc++ -isystem ${mended} -isystem ${libcxx} -isystem ${HEADERS}")

# libc++ has two slips of its own for Solaris: a missing brace, and a bit that ctype.h already uses.
function(mend_libcxx header from to)
  file(READ ${libcxx}/${header} text)
  string(REPLACE "${from}" "${to}" text "${text}")
  file(WRITE ${mended}/${header} "${text}")
endfunction()
if(CMAKE_SYSTEM_NAME STREQUAL "SunOS")
  mend_libcxx(__support/solaris/xlocale.h "__loc) \n" "__loc) {\n")
  mend_libcxx(__locale "__regex_word = 0x80;" "__regex_word = 0x10000;")
endif()
