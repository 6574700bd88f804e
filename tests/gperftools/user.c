// A user of gperftools. It calls the functions, or with an argument only works.
#include <gperftools/profiler.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int is_wanted = 1;
static int Filter(void* flag) { return *(volatile int*)flag; }

static void Work(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;) {
    for (volatile int i = 0; i < 100000; ++i) {
    }
  }
}
void Wanted(void) { Work(); }
void Unwanted(void) { Work(); }

static void Switch(int wanted_state) {
  raise(SIGUSR2);
  while (ProfilingIsEnabledForAllThreads() != wanted_state) usleep(1000);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    const int switches = strcmp(argv[1], "switches") == 0;
    if (switches) Unwanted(), Switch(1);
    Wanted();
    if (switches) Switch(0), Unwanted();
    return argc > 2 ? system(argv[2]) : 0;
  }
  const struct ProfilerOptions options = {Filter, (void*)&is_wanted};
  if (!ProfilerStartWithOptions("called.prof", &options) ||
      ProfilerStart("second.prof"))
    return 1;
  ProfilerRegisterThread();
  ProfilerEnable();
  ProfilerDisable();
  Wanted();
  ProfilerFlush();
  if (access("called.prof", R_OK) != 0) return 2;
  is_wanted = 0;
  Unwanted();
  struct ProfilerState state;
  ProfilerGetCurrentState(&state);
  if (!state.enabled || state.samples_gathered < 10 ||
      strcmp(state.profile_name, "called.prof") != 0)
    return 3;
  ProfilerStop();
  void* frames[2];
  return ProfilerGetStackTrace(frames, 2, 0, NULL) == 2 &&
                 frames[1] == __builtin_return_address(0)
             ? 0
             : 4;
}
