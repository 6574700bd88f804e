list(APPEND TICKWALK_CPU_SOURCES arch/riscv64/instructions.cc)
