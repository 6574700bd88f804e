#!/usr/bin/env bash
# Has Linux perf read the small VM's jitdump. Usage: check_perf.sh TINY_VM
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch DEBUGINFOD_URLS=

if ! perf record -e cpu-clock:u -o probe.data true >probe.log 2>&1; then
  cat probe.log
  echo "Skipped: perf cannot record here"
  [[ -z ${CI:-} ]] && exit 77
  exit 1
fi
perf record -q -e cpu-clock:u -F 250 -k mono --call-graph dwarf -o raw.data "$1" --perf .
dump=$(echo jit-*.dump)
rm "/tmp/perf-${dump//[^0-9]/}.map"
perf inject --jit -i raw.data -o jit.data

# One line a sample: each frame's name, file and line, innermost first.
perf script -i jit.data -F ip,sym,srcline --no-inline |
  awk 'NF == 0 { print stack; stack = ""; next } /^\t/ { stack = stack ";" $2; next } { stack = stack "@" $1 }' >stacks

expect() {
  local all whole
  all=$(grep -c "^;$1" stacks || true)
  whole=$(grep -c "^;$1.*$2" stacks || true)
  echo "$1: $all samples, $whole with $2"
  ((all >= 5 && whole == all)) || { head -50 stacks && exit 1; }
}
expect framed@program.tiny:11 ''
# The collector moves the code between these two lines.
expect frameless@program.tiny:21 ';main@'
expect frameless@program.tiny:23 ';main@'
grep -c '^;leaf@program.tiny:2;.*;frameless@program.tiny:24;.*;main@' stacks
