set(TICKWALK_SYMBOL_SOURCES
  profile/demangle.cc
  profile/libdw/dwarf_index.cc
  profile/libdw/elf_file.cc
  profile/libdw/symbol_reader.cc
  profile/libdw/symbol_table.cc)
set(TICKWALK_SYMBOL_PACKAGE libdw)
