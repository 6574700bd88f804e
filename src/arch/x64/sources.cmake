list(APPEND TICKWALK_CPU_SOURCES arch/x64/pdata.cc arch/x64/saved_sp.cc arch/x86/decoder.cc arch/x86/instructions.cc)
