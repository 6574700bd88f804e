list(APPEND TICKWALK_CPU_SOURCES arch/mips/instructions.cc)
