# shellcheck shell=bash
# Shared by the benchmarks here.

# Of a command and all that it starts, in seconds.
cpu_time() {
  TIMEFORMAT='%3U %3S'
  { time "$@" >/dev/null 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}

# Prints the CPU time of a command under a profiler, and of the bare command. The two share
# one CPU at the same time, so a machine whose speed varies slows both alike.
# Usage: beside_bare PROFILER COMMAND...
beside_bare() {
  local -r profiler=$1 cpu=$(($(nproc) - 1))
  shift
  cpu_time taskset -c $cpu "$@" >bare_time &
  # shellcheck disable=SC2086
  local -r recorded=$(cpu_time taskset -c $cpu $profiler "$@")
  wait $!
  echo "$recorded $(<bare_time)"
}

# Usage: recorded_and_bare TICKWALK OPTIONS COMMAND...
recorded_and_bare() { beside_bare "$1 record $2 -o out.pb.gz --" "${@:3}"; }

# Of a file of numbers.
quartiles() {
  sort -n "$1" | awk '{ value[NR] = $1 }
    END { printf "median %.3f, quartiles %.3f and %.3f", value[int((NR + 1) / 2)], value[int((NR + 3) / 4)], value[int((3 * NR + 3) / 4)] }'
}
