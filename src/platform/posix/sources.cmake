list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/generic/deadline_timer.cc
  platform/posix/cancellation.cc
  platform/posix/dynamic_library.cc
  platform/posix/interrupt.cc
  platform/posix/map_pages.cc
  platform/posix/sanitizer.cc
  platform/posix/signal_stack.cc
  platform/posix/thread.cc)
check_cxx_source_compiles("#include <ucontext.h>
  int main() { ucontext_t context; makecontext(&context, nullptr, 0); }" TICKWALK_HAS_MAKECONTEXT)
if(TICKWALK_HAS_MAKECONTEXT)
  list(APPEND TICKWALK_PLATFORM_SOURCES platform/posix/fiber_probe.cc)
else()
  list(APPEND TICKWALK_PLATFORM_SOURCES platform/generic/no_fibers.cc)
endif()
list(APPEND TICKWALK_PLATFORM_FULL_SOURCES platform/posix/file.cc)
list(APPEND TICKWALK_PLATFORM_LIBRARIES -pthread ${CMAKE_DL_LIBS})
