set(TICKWALK_SYMBOL_SOURCES symbols/unnamed/symbol_reader.cc)
