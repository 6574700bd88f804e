set(TICKWALK_SYMBOL_SOURCES profile/dbghelp/symbol_reader.cc)
set(TICKWALK_SYMBOL_LIBRARY dbghelp)
