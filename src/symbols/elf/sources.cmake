set(TICKWALK_SYMBOL_SOURCES
  symbols/demangle.cc
  symbols/elf/debug_files.cc
  symbols/elf/debuginfod.cc
  symbols/elf/decompress.cc
  symbols/elf/dwarf_index.cc
  symbols/elf/dwarf_unit.cc
  symbols/elf/elf_file.cc
  symbols/elf/file_content.cc
  symbols/elf/function_ranges.cc
  symbols/elf/go_table.cc
  symbols/elf/line_table.cc
  symbols/elf/symbol_reader.cc
  symbols/elf/symbol_table.cc)
set(TICKWALK_SYMBOL_PACKAGE "liblzma libzstd")
set(TICKWALK_SYMBOL_LIBRARY iberty)
