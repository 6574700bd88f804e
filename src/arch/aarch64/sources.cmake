list(APPEND TICKWALK_CPU_SOURCES arch/aarch64/instructions.cc)
