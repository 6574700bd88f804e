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
# Each line has the ending of the file's name, and what a parallel job's launcher sets.
while read -r ending variables; do
  # shellcheck disable=SC2086
  env CPUPROFILE=job $variables LD_PRELOAD="$library" /bin/true
  [[ $(echo job*) =~ ^job$ending$ ]] || fail "$variables wrote $(echo job*)"
  rm job*
done <<'END'
.rank-3 PMIX_RANK=3 SLURM_JOB_ID=1 SLURM_PROCID=4
.slurmid-4 SLURM_JOB_ID=1 SLURM_PROCID=4 PMI_RANK=5
_[0-9]+ SLURM_JOB_ID=1
_[0-9]+ OMPI_HOME=/opt PMI_RANK=5
.rank-5 PMI_RANK=5
.rank-5_[0-9]+ PMI_RANK=5 CPUPROFILE_USE_PID=yes
() CPUPROFILE_USE_PID=0
END
CPUPROFILE=part.prof CPUPROFILESIGNAL=12 ./linked switches
expect_wanted part.prof.0 33
expect "cannot write 'missing/a'" env CPUPROFILE=missing/a LD_PRELOAD="$library" true
