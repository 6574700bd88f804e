set(TICKWALK_SYMBOL_SOURCES
  symbols/demangle.cc
  symbols/long_names.cc
  symbols/rust_names.cc
  symbols/elf/debug_files.cc
  symbols/elf/debuginfod.cc
  symbols/elf/decompress.cc
  symbols/elf/dwarf_index.cc
  symbols/elf/dwarf_unit.cc
  symbols/elf/elf_file.cc
  symbols/elf/file_content.cc
  symbols/elf/function_ranges.cc
  symbols/elf/line_table.cc
  symbols/elf/symbol_reader.cc
  symbols/elf/symbol_table.cc)
set(TICKWALK_SYMBOL_PACKAGE "libdeflate liblzma libzstd")

# Only headers are needed. Debian keeps each version's in a folder of its own.
file(GLOB llvm_folders /usr/include/llvm-*)
find_path(TICKWALK_LLVM_INCLUDE_DIR llvm/Demangle/ItaniumDemangle.h PATHS ${llvm_folders} NO_CMAKE_FIND_ROOT_PATH)
if(NOT TICKWALK_LLVM_INCLUDE_DIR)
  message(FATAL_ERROR "tickwalk needs the headers of LLVM 14 or later (llvm-dev), or -DTICKWALK_CORE_ONLY=ON")
endif()
set(TICKWALK_SYMBOL_INCLUDE_DIR ${TICKWALK_LLVM_INCLUDE_DIR})
set_source_files_properties(symbols/long_names.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
