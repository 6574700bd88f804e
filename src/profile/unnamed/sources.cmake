set(TICKWALK_SYMBOL_SOURCES profile/unnamed/symbol_reader.cc)
