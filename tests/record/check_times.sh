#!/usr/bin/env bash
# Each time is true or is marked, in every mode and as an ordinary user. Usage: check_times.sh CHECK BUILD
set -euo pipefail
self=$(realpath "$0")
readonly check=$1 build=$2 self here=${self%/*}
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/modes.sh
source "$here/../support/modes.sh"
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
cp "$build"/{tickwalk,libtickwalk-agent.so} "$build"/tests/record/{guest,splits,splits_profiled} .
chmod 777 .
export PATH=$PWD:$PATH
need "${as_user[@]}" tickwalk record --outside -o probe.txt -- true

# Usage: expect_within PERCENT MODE RATE CASE SECONDS
expect_within() {
  sample_in "$2" "$3" splits "$4" "$5" >truth
  local -r error=$(worst_error truth out.folded)
  echo "${*:2}: $error%"
  awk "BEGIN { exit $error * $error > $1 * $1 }" || { cat truth out.folded && fail "that is over $1%"; }
}

# Of out.pb.gz, in milliseconds. Further arguments go to the report.
figure() { tickwalk report out.pb.gz --json "${@:2}" | jq "1000 * ($1) | round"; }
expect_between() { is_between "${@:2}" || fail "$1 is $2 ms, not $3 to $4"; }
# The file `used` has the output of a shell's `times`. Usage: expect_total WHAT MILLISECONDS
expect_total() {
  local -ri used=$(awk -F '[ms ]+' '{ sum += 60 * ($1 + $3) + $2 + $4 } END { printf "%d", 1000 * sum }' used)
  # The kernel's counts are in steps of 10 ms.
  expect_between "$1" "$2" $((used * 97 / 100 - 40)) $((used * 103 / 100 + 40))
}
readonly short_programs='for _ in {1..400}; do /bin/true; sed -n 1p /dev/null; done'

case $check in
  periodic)
    # With 500 ticks, of which the smaller part has 200, random ones would be out by 5.5% on average.
    for mode in linked record attach; do expect_within 30 $mode 1000 period_4 2; done
    expect_within 30 record 1000 periodic_threads 1
    # At 100 Hz the smaller part has 60 ticks. A lock gives it all 200, or none.
    expect_within 75 linked 100 locked 2
    ;;
  short_threads)
    expect_within 30 linked 1000 short_threads 1
    expect_within 30 linked 1000 two_part_threads 1
    expect_within 30 record 1000 two_part_threads 1
    sample_in attach 1000 splits short_threads 1 >truth
    (($(figure '.estimated + .missed') > $(figure .total) * 3 / 4)) || fail "ticks at one age are not marked"
    (($(figure .total --label estimated=yes) == $(figure .estimated))) || fail "--label does not select the estimates"
    ;;
  totals)
    for mode in attach attach-ptrace; do
      sample_in $mode 1000 bash -c "splits short_threads 1 >/dev/null; $short_programs; times" >used
      expect_total "the total of $mode at the target's exit" "$(figure .total)"
    done
    allow_for_stolen_time
    for way in --source=auto --outside; do
      "${as_user[@]}" tickwalk record -q $way --clock wall -o out.pb.gz -- bash -c "$short_programs; times" >used
      expect_total "the time on a CPU with $way" \
        $(($(figure .total) - $(figure .total --state waiting) - $(figure .total --state runnable)))
    done
    ;;
  delay)
    "${as_user[@]}" bash -c 'until [ -e go ]; do /bin/true; done; sleep 0.8; guest burns 200; sleep 0.1' &
    target=$!
    await grep -qs go /proc/$target/cmdline
    "${as_user[@]}" tickwalk record -q -p $target --delay 1 -o out.pb.gz &
    sleep 0.7
    touch go
    wait
    expect_between 'the total' "$(figure .total)" 150 270
    ;;
  stops_while_attached)
    # strace holds the command up just after it has seen the child run. That child then ends, or sleeps.
    need strace -V
    for next in exit 'exec sleep 60'; do
      rm -f child stop trace
      "${as_user[@]}" bash -c "(echo \$BASHPID >child; until [ -e stop ]; do :; done; $next); exec sleep 60" &
      target=$!
      await test -s child
      child=$(<child)
      "${as_user[@]}" strace -o trace -P "/proc/$child/task/$child/stat" -e inject=read:delay_exit=500000:when=1 \
        tickwalk record -q -p $target --duration 0.5 -o out.pb.gz 2>errors &
      await grep -qs '^read.* R ' trace
      touch stop
      wait $!
      [[ $next == exit ]] || kill "$child"
      kill $target
      expect_between "the total after '$next'" "$(figure .total)" 0 100
    done
    ;;
  lost_switches)
    # While the command is stopped, the records of switches overflow their ring. Then the target falls quiet.
    cat >naps.py <<'END'
import os, pathlib, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
pathlib.Path("ready").touch()
while not os.path.exists("go"):
    time.sleep(0.05)
for _ in range(15_000):
    time.sleep(1e-6)
pathlib.Path("done").touch()
time.sleep(60)
END
    "${as_user[@]}" /usr/bin/python3 naps.py &
    target=$!
    await test -e ready
    "${as_user[@]}" tickwalk record --paused -p $target -o out.pb.gz 2>errors &
    command=$!
    await grep -qs paused errors
    kill -USR1 $command
    sleep 0.1
    kill -STOP $command
    touch go
    await test -e 'done'
    kill -CONT $command
    sleep 0.5
    kill -TERM $command
    wait $command
    used=$(awk '{ print ($14 + $15) * 10 }' /proc/$target/stat)
    expect_between 'the total' "$(figure .total)" 0 $((used + 40))
    ;;
  stretch)
    # At 10 Hz each sample outlasts the stretch.
    for options in '--rate 10' '--rate 10 --outside' '--clock wall'; do
      # shellcheck disable=SC2086
      "${as_user[@]}" tickwalk record -q $options --keep-times -o out.pb.gz -- guest burns 600
      declare -i sum=0
      for from in 0.{20,25,30,35}; do
        part=$(figure .total --from "$from" --to "$(awk "BEGIN { print $from + 0.05 }")" 2>/dev/null)
        expect_between "50 ms from $from s with $options" "$part" 0 100
        sum+=part
      done
      expect_between 'the sum of the parts' $sum $(($(figure .total --from 0.2 --to 0.4) - 3)) 250
    done
    ;;
  gentle_ptrace)
    cat >waits.py <<'END'
import ctypes, os, select
wait = ctypes.CDLL(None).epoll_wait
poller = select.epoll()
failures = 0
while not os.path.exists("stop"):
    failures += wait(poller.fileno(), ctypes.create_string_buffer(16), 1, 1) < 0
    sum(range(20_000))
print(failures)
END
    "${as_user[@]}" /usr/bin/python3 waits.py >failures &
    target=$!
    await grep -qs waits.py /proc/$target/cmdline
    await grep -qs python /proc/$target/comm
    # Without a group of its own, and a parent outside that, Ctrl-Z would be ignored.
    set -m
    "${as_user[@]}" tickwalk record -q --source ptrace -F 10000 -p $target -o out.folded 2>errors &
    command=$!
    set +m
    for _ in {1..40}; do
      sleep 0.03
      kill -TSTP $command
      await grep -qs '^State:.T' /proc/$command/status
      if grep -E '^(State:.t|TracerPid:.[^0])' /proc/$target/status; then fail "it was left stopped or traced"; fi
      kill -CONT $command
    done
    touch stop
    wait $target
    await test -s out.folded
    [[ $(<failures) == 0 ]] || fail "epoll_wait failed $(<failures) times"
    expect_time 'waits.py' 100 1000000
    ((EUID == 0)) || { echo "Skipped: making a set-id program needs root" && exit 77; }
    install -o 65533 -m 4755 /usr/bin/id set-id
    # shellcheck disable=SC2016
    "${as_user[@]}" tickwalk record -q --source ptrace -F 10000 -- bash -c 'for _ in {1..500}; do ./set-id -u; done' >users 2>errors
    [[ $(sort -u users) == 65533 ]] || fail "a set-id program ran without its user"
    ;;
  *) exit 2 ;;
esac
