#!/usr/bin/env bash
# The wall clock, embedded and under `record`. Usage: check_waits.sh CHECK BUILD
set -euo pipefail
self=$(realpath "$0")
readonly check=$1 build=$2 self
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/lib.sh
source "${self%/*}/../support/lib.sh"
cp "$build"/{tickwalk,libtickwalk-agent.so} "$build"/tests/record/waits{,_framed,_unoptimised} .
chmod 777 .
export PATH=$PWD:$PATH

# Profiles a case of a program as an ordinary user. Writes `truth` and out.pb.gz.
embedded() { rm -f out.pb.gz && allow_for_stolen_time && timeout 100 "${as_user[@]}" "$@" out.pb.gz >truth; }
recorded() { rm -f out.pb.gz && allow_for_stolen_time && timeout 100 "${as_user[@]}" tickwalk record -q --clock wall --keep-times -o out.pb.gz -- "$@" >truth; }

fold() { tickwalk report out.pb.gz -o out.folded "$@" 2>/dev/null; }
milliseconds() { tickwalk report out.pb.gz --json "$@" 2>/dev/null | jq '.total * 1000'; }

# Expects a figure to be within PERCENT of the true one.
expect_near() {
  echo "$1: $2 for $3"
  awk -v got="$2" -v truth="$3" -v percent="$4" -v stolen="$(stolen_time)" \
    'BEGIN { exit (got - truth) ^ 2 > (truth * percent / 100 + (stolen < truth / 2 ? stolen : truth / 2)) ^ 2 }' || fail "$1 is off by over $4%"
}

for way in embedded recorded; do
  case $check in
    each_kind)
      for program in waits waits_framed waits_unoptimised; do
        $way $program each
        expect 'truncated 0.00%, guessed 0.0' tickwalk report out.pb.gz --state waiting --focus '^In'
        fold --state waiting --focus '^In'
        if grep -Ev '^(__)?clone3?;start_thread;|^libc.so.6\+' out.folded || grep -Ev ';Timed;In[A-Za-z]+[; ]' out.folded; then fail "those stacks are wrong"; fi
        (($(wc -l <truth) == 13))
        while read -r name time; do
          # A thousand short sleeps are seen by sampling, and their CPU time by a coarse timer.
          [[ $name == InShortSleeps ]] && bound=10 || bound=3
          expect_near "$way $program $name" "$(milliseconds --focus "^$name$")" "$time" "$bound"
        done <truth
        expect ' InEpoll' tickwalk report out.pb.gz --label syscall=epoll_wait
        expect_near label "$(milliseconds --label route=/slow)" "$(awk '/InLabel/ { print $2 }' truth)" 3
      done
      ;;
    variable_frame)
      for program in waits waits_unoptimised; do
        $way $program alloca
        expect 'guessed (100|[89][0-9])\.' tickwalk report out.pb.gz
        fold --state waiting
        (($(count out.folded '^_start;.*;main;.*Timed;AfterAlloca;[^;]*poll') > 550))
      done
      ;;
    churn)
      for program in waits waits_unoptimised; do
        $way $program churn
        fold --state waiting --focus 'Left|Right'
        (($(count out.folded LeftOuter) > 20 && $(count out.folded RightOuter) > 20))
        if grep -Ev '^[^[].*;(LeftOuter;LeftInner|RightOuter;RightInner)[; ]' out.folded || grep -E 'Left.*(Right|ppoll)|Right.*(Left|sleep)' out.folded; then
          fail "those stacks are wrong"
        fi
      done
      ;;
    runnable)
      $way waits crowd
      (($(<truth) > 0)) || { echo "Skipped: this kernel does not count runnable time" && exit 77; }
      expect_near "$way runnable" "$(milliseconds --thread busy --state runnable)" "$(<truth)" 10
      fold --thread busy --state runnable
      (($(count out.folded Spin) > $(<truth) * 8 / 10))
      ;;
    idle)
      (ulimit -Sn 64 && IDLE_SECONDS=2 $way waits idle)
      # They are polled once a second, so their end is seen only roughly.
      expect_near "$way idle" "$(milliseconds --focus '^InPipe$')" "$(tail -1 truth)" 5
      ;;
    refused)
      $way waits drops
      expect 'Warning: some waits have no stack.*PR_SET_DUMPABLE' tickwalk report out.pb.gz
      (($(milliseconds --state waiting | cut -d. -f1) > 550))
      embedded waits dropped
      expect 'Warning: .*syscall is refused.*no stack.*wake_waiting_threads' tickwalk report out.pb.gz
      (($(milliseconds --state waiting | cut -d. -f1) > 550))
      embedded env WAKE=1 waits dropped
      expect 'wall-clock timers' tickwalk report out.pb.gz
      expect 'Warning: .*syscall is refused.*interrupted.*EINTR' tickwalk report out.pb.gz
      fold
      (($(count out.folded nanosleep) > 500))
      ;;
    times)
      recorded waits phases
      tickwalk report out.pb.gz -o out.pb.gz
      expect_near stretch "$(milliseconds --from 0.55 --to 0.85 --state waiting)" 300 0.01
      expect_near before "$(milliseconds --to 0.25 --state waiting --focus InSleep)" 0 0
      expect_near "all states" "$(milliseconds --focus '^main$')" 1200 10
      expect '% +0\.[56][0-9]+  waiting' tickwalk report out.pb.gz
      need go version
      expect '%\): waiting' go tool pprof -tags out.pb.gz
      grep -q clock_nanosleep output
      recorded waits outlive
      grep -q InSleep truth || fail "a process whose main thread had exited lost its output"
      exit
      ;;
    own_time)
      recorded bash -c 'sleep 2 & sleep 2 & wait' 2>/dev/null
      fold
      own=$(count out.folded 'unsampled in tickwalk')
      ((own > $(count out.folded '^.unsampled. '))) || fail "the agents' own time is not told from the program's: $(grep unsampled out.folded)"
      exit
      ;;
    *) exit 2 ;;
  esac
done
