set(TICKWALK_SYMBOL_SOURCES symbols/dbghelp/symbol_reader.cc)
set(TICKWALK_SYMBOL_LIBRARY dbghelp)
