list(APPEND TICKWALK_CPU_SOURCES arch/arm/a32.cc arch/arm/exidx.cc arch/arm/thumb.cc)
