# The GCC and the libraries in the conda-forge environment NEWEST_TOOLS. It has
# a C library of its own, so this counts as a cross build.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER $ENV{NEWEST_TOOLS}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER $ENV{NEWEST_TOOLS}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR env)
set(CMAKE_FIND_ROOT_PATH $ENV{NEWEST_TOOLS})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# The programs that the tests record run on that C library, glibc 2.28, and not on this machine's.
set(old_libraries $ENV{NEWEST_TOOLS}/x86_64-conda-linux-gnu/sysroot/lib64)
set(TICKWALK_GUEST_LINK_OPTIONS
    "LINKER:--dynamic-linker=${old_libraries}/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath=${old_libraries}")

# conda-forge has none of these in this environment, so Debian's serve.
include(${CMAKE_CURRENT_LIST_DIR}/host_headers.cmake)
tickwalk_borrow_headers(TICKWALK_PROTOZERO_INCLUDE_DIR protozero)
tickwalk_borrow_headers(TICKWALK_LLVM_INCLUDE_DIR llvm)
tickwalk_borrow_headers(TICKWALK_LLVM_INCLUDE_DIR llvm-c)
tickwalk_borrow_headers(TICKWALK_capstone_INCLUDE_DIR capstone)
set(TICKWALK_capstone_LIBRARY /usr/lib/x86_64-linux-gnu/libcapstone.a)
