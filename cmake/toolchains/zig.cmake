# zig's Clang, with the headers and libraries that it ships for TRIPLE.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TRIPLE)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${TRIPLE})
set(CMAKE_C_COMPILER zig cc -target ${TRIPLE})
set(CMAKE_CXX_COMPILER zig c++ -target ${TRIPLE})
set(CMAKE_CXX_COMPILER_LAUNCHER "")  # zig keeps its own cache.
# Else zig would trap on undefined behaviour, and build its C++ library twice.
set(CMAKE_C_FLAGS_INIT -O2)
set(CMAKE_CXX_FLAGS_INIT "-O2 -Wno-nullability-completeness")

if(TRIPLE MATCHES freebsd)
  set(CMAKE_SYSTEM_NAME FreeBSD)
elseif(TRIPLE MATCHES netbsd)
  set(CMAKE_SYSTEM_NAME NetBSD)
else()
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_CROSSCOMPILING_EMULATOR env)
  if(TRIPLE MATCHES musl)  # Programs run on Debian's musl, as a shared library.
    set(CMAKE_EXE_LINKER_FLAGS_INIT -dynamic)
    # zig's stub of musl has all variables at one address, so none may be copied.
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    set(CMAKE_CXX_STANDARD_LIBRARIES_INIT ${CMAKE_CURRENT_LIST_DIR}/fortify_for_musl.c)
    set(libraries /usr/lib/x86_64-linux-gnu)
    include(${CMAKE_CURRENT_LIST_DIR}/debian_libraries.cmake)
    # Debian's RE2 is for another C++ library than zig's.
    set(TICKWALK_RE2_SOURCE $ENV{TICKWALK_TOOLS}/re2-source)
endif()
  # A real old C library to run with.
  if(TRIPLE MATCHES "gnu" AND DEFINED ENV{OLD_GLIBC})
    set(CMAKE_CROSSCOMPILING_EMULATOR $ENV{OLD_GLIBC}/ld-linux-x86-64.so.2 --library-path $ENV{OLD_GLIBC})
  endif()
endif()
