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
  # A real old C library to run with.
  if(TRIPLE MATCHES "gnu" AND DEFINED ENV{OLD_GLIBC})
    set(CMAKE_CROSSCOMPILING_EMULATOR $ENV{OLD_GLIBC}/ld-linux-x86-64.so.2 --library-path $ENV{OLD_GLIBC})
  endif()
endif()
