list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/elf/elf_image.cc
  platform/elf/exports.cc
  platform/elf/late_modules.cc
  platform/elf/loader.cc
  platform/elf/module_files.cc
  platform/elf/permanent_modules.cc)
# Bind every call at load: lazy binding must not run in a signal handler.
list(APPEND TICKWALK_PLATFORM_COMPILE_OPTIONS -fno-plt)
list(APPEND TICKWALK_SHARED_LINK_OPTIONS "LINKER:-z,now" "LINKER:-z,nodelete"
  "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
set(TICKWALK_SYMBOL_READER elf)
