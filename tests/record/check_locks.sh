#!/usr/bin/env bash
# Holders of locks, the critical path and `dump`, as an ordinary user. Usage: check_locks.sh CHECK BUILD
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "$2")
readonly check=$1 build here
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/modes.sh
source "$here/../support/modes.sh"
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
cp "$build"/{tickwalk,libtickwalk-agent.so} "$build"/tests/record/locks{,_profiled} "$build/tests/harm/jail" .
chmod 777 .
export PATH=$PWD:$PATH WALL=1

report() { tickwalk report out.pb.gz "$@" 2>/dev/null; }
milliseconds() { report --json "$@" | jq '.total * 1000 | round'; }

# Usage: expect_between LOW HIGH [REPORT'S OPTION]...
expect_between() {
  local -ri time=$(milliseconds "${@:3}")
  is_between $time "$1" "$2" || { report && fail "$mode: $time ms for ${*:3}, not $1 to $2"; }
}

# Usage: expect_held LOCK FUNCTION WAITERS. Each waits for 240 to 300 ms, and no other code is to blame.
expect_held() {
  expect_between $((150 * $3)) $((400 * $3)) --value blocking ${1:+--label "lock=$1"} --focus "^$2$"
  [[ -z $1 ]] || expect_between 0 $((40 * $3)) --value blocking --label "lock=$1" --ignore "^$2$"
}

expect_unknown() {
  expect_between 150 450 --label "lock=$1" --label holder=unknown
  expect_between 0 0 --value blocking --label "lock=$1"
}

# Usage: expect_path ELAPSED_FILE. The file has the run's first and last second.
expect_path() {
  local -ri elapsed=$(awk 'NR == 1 { start = $1 } END { printf "%d", 1000 * ($1 - start) }' "$1")
  report --critical-path | sed -n '/^Critical/,/^$/p'
  expect_between $((elapsed * 95 / 100)) $((elapsed * 105 / 100 + 30)) --critical-path
}

case $check in
  convoy)
    for mode in linked record attach; do
      sample_in $mode 1000 locks convoy >truth
      read -r computing sleeping <truth
      blamed=(--value blocking --label lock=table_lock)
      echo "$mode: $(milliseconds "${blamed[@]}" --focus Compute) ms for $computing, $(milliseconds "${blamed[@]}" --focus Nap) for $sleeping"
      all=$((computing + sleeping))
      expect_between $((all * 9 / 10)) $((all * 11 / 10)) "${blamed[@]}" --focus SlowUpdate
      expect_between $((computing - all / 12)) $((computing + all / 12)) "${blamed[@]}" --focus Compute
      expect_between $((sleeping - all / 12)) $((sleeping + all / 12)) "${blamed[@]}" --focus Nap
      expect_between 0 $((all / 12)) "${blamed[@]}" --focus 'Innocent|QuickUpdate'
      report | grep -A5 '  table_lock$' | tr -d '\n' | grep -Eq 'waited in .* QuickUpdate.*held by .* SlowUpdate'
    done
    ;;
  kinds)
    for mode in linked record attach; do
      sample_in $mode 1000 locks kinds
      for kind in recursive timed checked robust inheriting adaptive inner; do expect_held ${kind}_lock "Keep${kind^}" 1; done
      expect_held written_lock KeepWritten 2
      expect_between 200 700 --value blocking --label lock=join --focus BeJoined
      for lock in read_lock never_ready empty_semaphore; do expect_unknown $lock; done
      expect_held outer_lock KeepOuter 1
      expect_between 150 400 --value root_blocking --label lock=outer_lock --focus KeepInner
    done
    ;;
  processes)
    for mode in record attach; do
      sample_in $mode 1000 locks processes
      for holder in FeedPipe DrainPipe FeedNamedPipe AnswerUnix AnswerTcp KeepFile KeepRange KeepShared; do
        time=$(report --value blocking --focus "^$holder$" --json | jq '[.locks[] | select(.name != "child").blocking] | add * 1000 | round' || true)
        is_between "${time:-0}" 151 399 || { report --full | head -100 && fail "$mode: $time ms are blamed on $holder"; }
      done
      expect_held "$PWD/range.lock" KeepRange 1
      expect_between 150 400 --value blocking --label lock=child --focus BeChild
    done
    ;;
  no_wrong_name)
    for mode in linked record attach; do
      sample_in $mode 1000 locks exited
      expect_unknown orphan_lock
      sample_in $mode 1000 locks freed
      expect_between 0 0 --value blocking --thread locks --ignore 'KeepAny|^\[h'
      expect_between 0 150 --value blocking --thread locks
      expect_between 200 450 --label holder=unknown
    done
    mode=musl
    need musl-gcc -static -O2 "$here/musl_lock.c" -o musl_lock
    sample_in record 1000 musl_lock
    expect_unknown musl_lock
    mode=reused
    alone=("${as_user[@]}" unshare --user --map-root-user --pid --fork --mount-proc)
    need "${alone[@]}" true
    rm out.*
    "${alone[@]}" locks_profiled reused
    expect_unknown orphan_lock
    # From outside, the ids in a container's locks are not the command's.
    mode=container
    sample_in attach 1000 "${alone[@]:${#as_user[@]}}" locks kinds
    expect_held checked_lock KeepChecked 1
    ;;
  critical_path)
    for step in first slow quick queued last; do cp /bin/sleep $step; done
    # shellcheck disable=SC2016
    printf 'all: slow.o quick.o queued.o\n\t@./last 0.2\nslow.o quick.o queued.o: %%.o: first.done\n\t@./$* $($*)\nfirst.done:\n\t@./first 0.2\nslow=0.7\nquick=0.2\nqueued=0.2\n' >Makefile
    for mode in record record-timer; do
      sample_in $mode 1000 sh -c 'date +%s.%N; make -rs -j2; date +%s.%N' >elapsed
      expect_path elapsed
      expect_between 650 760 --critical-path --process slow
      expect_between 0 0 --critical-path --process 'quick|queued'
    done
    report --critical-path | grep -Eo '\./(first|slow|quick|queued|last)' | head -3 | xargs | grep -qx './first ./slow ./last'
    expect_between 299 301 --critical-path --from 0.3 --to 0.6 --process slow
    report --critical-path -o path.pb.gz -o path.html -o path.folded -o path.speedscope.json -o path.cpuprofile
    (($(tickwalk report path.pb.gz --json | jq '.total * 1000 | round') == $(milliseconds --critical-path)))
    expect_between 300 760 --critical-path --value blocking --process slow

    mode=record
    sample_in $mode 1000 sh -c 'date +%s.%N; ./quick 0.2 | (./slow 0.6; echo) | (read -r _; ./last 0.3) | cat; date +%s.%N' >elapsed
    expect_path elapsed
    expect_between 560 660 --critical-path --process '^\S*slow'
    expect_between 270 360 --critical-path --process '^\S*last'
    expect_between 0 0 --critical-path --process '^\S*quick'
    tickwalk record -q --clock wall -o out.pb.gz -- ./first 0.05 2>/dev/null
    expect_failure 1 'Record with --clock wall --keep-times' tickwalk report out.pb.gz --critical-path
    ;;
  dump)
    "${as_user[@]}" locks hang &
    target=$!
    await test -s ready
    switches() { cat /proc/$target/task/*/status | awk '/^voluntary/ { sum += $2 } END { print sum }'; }
    sleep 0.1
    before=$(switches)
    expect '^197 threads: ' "${as_user[@]}" tickwalk dump -p $target
    grep -A4 '^Deadlock' output | tr -d '\n' | grep -Eq 'TakeOuterThenInner.*for inner_lock, held by.*TakeInnerThenOuter.*for outer_lock, held by'
    grep -q 'waiting in futex for empty_semaphore, holder unknown' output
    [[ $(grep -c ' Idle ' output) == 1 ]]
    grep -q ' Busy ' output
    "${as_user[@]}" tickwalk dump --json -p $target >dump.json
    jq -e '([.stacks[].threads[]] | length) == 201 and (.deadlocks | length) == 1 and
           (.deadlocks[0] | .[0].holders == [.[1].id] and .[1].holders == [.[0].id])' dump.json
    (($(switches) == before)) || fail "a thread was woken or stopped"
    expect '^Deadlock' "${as_user[@]}" jail errno perf_event_open tickwalk dump -p $target
    kill $target
    # Locks that keep changing hands are no deadlock.
    "${as_user[@]}" locks convoy >/dev/null &
    sleep 0.2
    "${as_user[@]}" tickwalk dump --json -p $! | jq -e '.deadlocks == []'
    expect_failure 1 'no process has the id' tickwalk dump -p 2147483647
    ;;
  short_holds)
    for mode in linked attach; do
      sample_in $mode 1000 locks short
      all=$(milliseconds --label lock=table_lock --state waiting)
      echo "$mode: of $all ms, $(milliseconds --value blocking --label lock=table_lock --focus Innocent) are blamed on other code"
      expect_between 0 $((all / 5 + 5)) --value blocking --label lock=table_lock --focus Innocent
    done
    ;;
  postgres)
    mode=postgres
    export PATH=${POSTGRES:?the folder of its programs}:$PATH PGHOST=127.0.0.1 PGPORT=$((20000 + $$ % 10000)) PGUSER=bench PGDATABASE=postgres
    "${as_user[@]}" initdb -D data -U bench -A trust --no-sync >/dev/null
    "${as_user[@]}" timeout 120 postgres -D data -k "$PWD" -h 127.0.0.1 2>log &
    await pg_isready -q
    pgbench -iq -s 1 2>/dev/null
    "${as_user[@]}" tickwalk record -q --clock wall --duration 4 -o out.pb.gz -p "$(head -1 data/postmaster.pid)" 2>/dev/null &
    pgbench -c 8 -T 4 | grep tps
    wait $!
    "${as_user[@]}" pg_ctl stop -D data -m immediate >/dev/null
    report --focus '^PostgresMain$' | sed -n '/^Waits whose holder is unknown/,/^$/p' | tee waits
    grep -Eq 'epoll_p?wait in .*ProcSleep' waits
    expect_between 0 0 --focus '^PostgresMain$' --value blocking
    ;;
  *) exit 2 ;;
esac
