include(${CMAKE_CURRENT_LIST_DIR}/../elf/sources.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../posix/sources.cmake)
list(APPEND TICKWALK_PLATFORM_SOURCES
  platform/linux/context_${TICKWALK_CPU}.cc
  platform/linux/memory.cc
  platform/linux/own_descriptors.cc
  platform/linux/perf_events.cc
  platform/linux/perf_file.cc
  platform/linux/process.cc
  platform/linux/seccomp.cc
  platform/linux/signal_stacks.cc
  platform/linux/thread.cc
  platform/linux/thread_births.cc
  platform/linux/thread_list.cc
  platform/linux/thread_timer.cc
  platform/linux/thread_wait.cc
  platform/linux/wait_call.cc)
check_cxx_source_compiles("#include <pthread.h>
  int main() { return sizeof(pthread_rwlock_t().__data.__wrphase_futex); }" TICKWALK_HAS_GLIBC_LOCKS)
if(TICKWALK_HAS_GLIBC_LOCKS)
  list(APPEND TICKWALK_PLATFORM_SOURCES platform/linux/glibc_locks.cc)
else()
  list(APPEND TICKWALK_PLATFORM_SOURCES platform/generic/no_glibc_locks.cc)
endif()
list(APPEND TICKWALK_PLATFORM_FULL_SOURCES platform/linux/hints.cc)

# The system calls that a thread is likely to wait in. No CPU has them all.
set(waiting_calls
  accept accept4 clock_nanosleep clock_nanosleep_time64 clone clone3 close connect copy_file_range epoll_pwait
  epoll_pwait2 epoll_wait execve fallocate fcntl fcntl64 fdatasync flock fsync ftruncate futex futex_time64 futex_wait
  futex_waitv getdents64 getrandom io_getevents io_pgetevents io_uring_enter ioctl ipc madvise mmap mprotect
  mq_timedreceive mq_timedsend msgrcv msgsnd msync munmap nanosleep newfstatat _newselect open openat pause poll ppoll
  ppoll_time64 pread64 preadv pselect6 pselect6_time64 pwrite64 pwritev read readv recv recvfrom recvmmsg recvmsg rename
  renameat restart_syscall rt_sigsuspend rt_sigtimedwait select semop semtimedop send sendfile sendmmsg sendmsg sendto
  socketcall splice statx sync sync_file_range syncfs unlink unlinkat vfork wait4 waitid waitpid write writev)
list(TRANSFORM waiting_calls REPLACE ".+" "#ifdef __NR_\\0\n{__NR_\\0, \"\\0\"},\n#endif\n")
string(JOIN "" waiting_calls ${waiting_calls})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/src/generated/waiting_calls.inc CONTENT "${waiting_calls}")
