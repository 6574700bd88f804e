#!/usr/bin/env bash
# A program that was built against gperftools, with tickwalk in its place. Usage: check.sh BUILD
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
readonly build=$1 library=$1/lib/libtickwalk-gperftools.so
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"

expect_wanted() {
  "$build/tickwalk" report "$1" -o out.folded
  local -ri wanted=$(count out.folded ';main;Wanted') unwanted=$(count out.folded Unwanted)
  ((wanted >= $2 * 7 / 10 && wanted <= $2 * 13 / 10 && unwanted <= $2 / 10)) || fail "$1 has $wanted and $unwanted periods"
}

cc "$here/user.c" "$library" -Wl,-rpath,"$build/lib" -o linked
cc "$here/user.c" -lprofiler -o original

./linked
expect_wanted called.prof 33
expect Work go tool pprof -top called.prof
rm called.prof
LD_PRELOAD=$library ./original
expect_wanted called.prof 33

CPUPROFILE=whole.prof CPUPROFILE_FREQUENCY=1000 ./linked works './linked works'
expect_wanted whole.prof 333
expect_wanted whole.prof_* 333
CPUPROFILE=part.prof CPUPROFILESIGNAL=12 ./linked switches
expect_wanted part.prof.0 33
expect "cannot write 'missing/a'" env CPUPROFILE=missing/a LD_PRELOAD="$library" true
