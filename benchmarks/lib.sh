# shellcheck shell=bash
# Shared by the benchmarks here.

# Of a command and all that it starts, in seconds.
cpu_time() {
  TIMEFORMAT='%3U %3S'
  { time "$@" >/dev/null 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}

# Of a file of numbers.
quartiles() {
  sort -n "$1" | awk '{ value[NR] = $1 }
    END { printf "median %.3f, quartiles %.3f and %.3f", value[int((NR + 1) / 2)], value[int((NR + 3) / 4)], value[int((3 * NR + 3) / 4)] }'
}
