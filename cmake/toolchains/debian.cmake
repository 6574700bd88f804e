# Debian's cross compiler for TRIPLE. Programs run under qemu-QEMU, or directly.
# The full library also needs ROOT: a folder of Debian's packages for that CPU.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TRIPLE QEMU ROOT)
set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${TRIPLE})
set(CMAKE_C_COMPILER ${TRIPLE}-gcc)
set(CMAKE_CXX_COMPILER ${TRIPLE}-g++)
if(QEMU STREQUAL "system")  # scripts/run-in-vm starts the tests.
  set(CMAKE_CROSSCOMPILING_EMULATOR env)
elseif(QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${QEMU} -L /usr/${TRIPLE})
else()
  set(CMAKE_CROSSCOMPILING_EMULATOR env)
  # ROOT has the libraries that tests load with dlopen.
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--dynamic-linker=/usr/${TRIPLE}/lib/ld-linux.so.2,--disable-new-dtags \
      -Wl,-rpath=/usr/${TRIPLE}/lib:${ROOT}/lib/i386-linux-gnu")
endif()

if(ROOT)
  file(GLOB libraries ${ROOT}/usr/lib/*-linux-*)
  include(${CMAKE_CURRENT_LIST_DIR}/debian_libraries.cmake)
endif()
