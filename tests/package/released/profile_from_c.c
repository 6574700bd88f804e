/* A C99 program that profiles itself, with a label for each kind of work:
 *
 *   cc -std=c99 profile_from_c.c $(pkg-config --cflags --libs tickwalk)
 *   ./a.out cpu.pb.gz
 */
#include <stdio.h>
#include <stdlib.h>
#include <tickwalk/tickwalk_c.h>

static int compare(const void* a, const void* b) {
  return *(const int*)a - *(const int*)b;
}

static void serve(const char* route, int rounds) {
  static int numbers[100000];
  const size_t count = sizeof numbers / sizeof *numbers;
  tw_scope label;
  tw_enter_label(&label, "route", route);
  while (rounds-- > 0) {
    for (size_t i = 0; i < count; ++i) numbers[i] = rand();
    qsort(numbers, count, sizeof *numbers, compare);
  }
  tw_leave(&label);
}

int main(int argc, char** argv) {
  tw_profiler_options options = {0};
  options.struct_size = sizeof options;
  options.rate_hz = 2000;
  tw_profiler* profiler = tw_profiler_create(&options);
  tw_status status = tw_profiler_start(profiler);
  if (status == TW_OK) {
    serve("/small", 5);
    serve("/large", 20);
    tw_profile* profile = tw_profiler_stop(profiler);
    status = tw_profile_save(profile, argc > 1 ? argv[1] : "cpu.pb.gz");
    tw_profile_destroy(profile);
  }
  tw_profiler_destroy(profiler);
  if (status != TW_OK) fprintf(stderr, "%s\n", tw_last_error());
  return status;
}
