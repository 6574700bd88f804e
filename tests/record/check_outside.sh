#!/usr/bin/env bash
# Sampling from outside, as an ordinary user. Usage: check_outside.sh CHECK BUILD
set -euo pipefail
self=$(realpath "$0")
readonly check=$1 build=$2 self here=${self%/*}
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
cp "$build"/{tickwalk,libtickwalk-agent.so} "$build"/tests/record/{guest,splits,steady,waits} .
chmod 777 .
export PATH=$PWD:$PATH
declare -a tickwalk=()

# Chooses the source: perf, which is the default, or ptrace.
use() {
  way=$1 tickwalk=("${as_user[@]}" tickwalk record)
  [[ $way == perf ]] || tickwalk+=(--source ptrace)
  need "${tickwalk[@]}" --outside -o probe.txt -- true
  rm -f ready go? done? stop out.*
  allow_for_stolen_time
}
record() {
  allow_for_stolen_time
  "${tickwalk[@]}" -q -o out.folded -o out.pb.gz "$@" 2>errors || { cat errors && fail "record $*"; }
}
start() {
  "${as_user[@]}" "$@" &
  target=$!
  await has_started
}
# Until setpriv has called exec, nobody but root may look into its process.
has_started() { [[ $(readlink "/proc/$target/exe") != */@(bash|setpriv) ]]; }

# Records the target in the background, and returns once that has begun.
attach() {
  rm -f errors  # The last recording said that it was paused too.
  "${tickwalk[@]}" --paused -o out.folded -o out.pb.gz -p "$target" 2>errors &
  command=$!
  await grep -qs paused errors
  kill -USR1 $command
  sleep 0.1
}

# Usage: expect_whole WHAT [PERCENT], where a further PERCENT of the time may have no frames.
expect_whole() {
  local -ri all=$(count out.folded .) empty=$(count out.folded '^\[no frames')
  local -ri allowed=$((all * ${2:-0} / 100))
  local -ri cut=$(($(count out.folded '^\[(truncated|spoiled)') + $(count_lost) + (empty > allowed ? empty - allowed : 0)))
  echo "$1 by $way: $cut of $all ms are in stacks that were cut short"
  ((all > 200 && cut <= all / 100 + 3)) || { grep '^\[' out.folded | tail -c 3000 && exit 1; }
}

build_go() {
  local -r name=$1
  shift
  GOCACHE=$build/go-cache CC=gcc "${GO:-go}" build -o "$name" "$@"
}

case $check in
  real_programs)
    for program in redis-server redis-benchmark sqlite3; do need $program --version; done
    echo '#include <regex>
          bool Matches(const char* text) { return std::regex_match(text, std::regex("a+")); }' >slow.cc
    for way in perf ptrace; do
      use $way
      start redis-server --port 0 --unixsocket redis --save '' --loglevel warning >/dev/null
      await test -S redis
      attach
      timeout 1.5 redis-benchmark -s redis -t set,get,lpush -P 16 -l -q >/dev/null || true
      kill -INT $command && wait $command
      kill $target && wait $target
      expect_whole redis
      expect_time '^_start;.*;main;aeMain;.*processCommand' 20 5000

      start sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x + 1 from c limit 1e9) select sum(x % 7) from c'
      record -p $target --duration 1
      kill $target
      expect_whole sqlite3

      start sh -c 'until [ -e go1 ]; do sleep 0.01; done; exec timeout 3 c++ -O2 -c slow.cc'
      attach
      touch go1
      wait $command
      expect_whole 'a compile'
      expect 'cc1plus.*slow.cc' tickwalk report out.pb.gz --group-by process
    done
    ;;
  follows)
    for way in perf ptrace; do
      use $way
      cp "$build"/tests/fixtures/libplugin_{small,large}.so .
      start sh -c 'until [ -e go1 ]; do sleep 0.01; done
                   steady burns 300; guest unloads ./libplugin_small.so ./libplugin_large.so; exec guest burns 300'
      attach
      touch go1
      wait $command
      expect_time '^_start;.*;main;.*First' 220 330
      expect_time 'start_thread;.*Second' 220 330
      expect_time 'main;.*CallBack;.*InnerSmall' 130 270
      expect_time 'main;.*CallBack;.*InnerLarge' 90 270
      expect_time 'main;.*Burn' 220 800

      start steady burns 20000
      "${tickwalk[@]}" -q -p $target --every 0.2 --duration 0.7 -o part.folded -o part.html
      kill $target
      expect_time First 20 260 part.0002.folded
      [[ -s part.0003.html ]]
    done
    ;;
  static_and_go)
    need go version
    CGO_ENABLED=0 build_go split "$here/split.go"
    # It is linked dynamically, and has no note to tell that it is Go's.
    build_go split_cgo -ldflags=-buildid= "$here"/split{,_cgo}.go
    printf '#!%s burns\n' "$PWD/steady" >script
    chmod +x script
    for way in perf ptrace; do
      use $way
      record -- steady burns 300
      expect_whole 'a static program'
      expect_time '^_start;.*;main;.*First' 270 330
      "${tickwalk[@]}" -q -- ./script 2>/dev/null
      expect_failure 3 . "${tickwalk[@]}" --outside -- sh -c 'exit 3'
      # Without ptrace, each program is sampled once, by the way that suits it.
      record -- sh -c 'guest burns 300; steady burns 300; ./split 200; ./split_cgo 200; exec steady deep 300' >/dev/null
      expect_time Burn 250 350
      expect_time First 220 330
      expect_time 'runtime.main;.*main.readClock' 100 450
      expect_time 'main.throughC' 30 230
      expect_time "main;.*$(printf 'Deep;%.0s' {1..9})" 220 330
    done
    # The kernel copies 64 KiB at most.
    use perf
    record -- steady deeper
    expect_time '^\[truncated\];Deep' 270 330
    use ptrace
    record -- steady deeper
    expect_whole 'a deep stack'
    ;;
  go_frames)
    need "${GO:-go}" version
    line=$(grep -n 'The hot line' "$here/split.go" | cut -d: -f1)
    for flags in '' '-ldflags=-s' '-ldflags=-s -buildmode=pie'; do
      # shellcheck disable=SC2086
      CGO_ENABLED=1 build_go split $flags "$here"/split{,_cgo}.go
      for way in perf ptrace; do
        use $way
        record -- ./split 500 >/dev/null
        # Go has threads that run almost only in the kernel: see docs/outside.md.
        expect_whole "Go with '$flags'" 2
        root='^runtime.goexit;runtime.main;main.main;main.repeat'
        expect_time "$root;main.compute;main.inlined " 10 550
        expect_time "$root;main.readClock;time.Now;.*clock_gettime" 10 550
        expect_time "$root;main.throughC;main._Cfunc_work_in_c;(runtime.cgocall;)?runtime.asmcgocall;" 30 550
        expect_time "$root;main.throughC;.*;main.calledBack;main.compute" 10 550
        expect "split.go:$line " tickwalk report out.pb.gz --lines '^main.inlined$'
      done
    done
    use ptrace
    ALLOCATE_IN_CALLBACK=1 record -- ./split 500 >/dev/null
    expect_time "$root;main.throughC;.*;main.calledBack;main.allocate;.*runtime.systemstack;" 1 550
    expect_time '^\[truncated\];crosscall2' 0 5
    ;;
  go_layouts)
    # For scripts/test-hosts, since it needs Go 1.26. Go 1.27 has three more words before
    # `gofunc` in runtime.moduledata. This makes that layout, and one that nobody knows.
    CGO_ENABLED=0 build_go split "$here/split.go"
    go_address() { nm split | awk -v name="$1" '$3 == name { print $1 }'; }
    module=$(objdump -h split | awk '$2 == ".go.module" { print $6 }')
    rewrite() {
      cp split "$1"
      dd if=/dev/zero of="$1" bs=1 seek=$((0x$module + 40 * 8)) count=40 conv=notrunc status=none
      dd if=split of="$1" bs=1 skip=$((0x$module + 40 * 8)) seek=$((0x$module + 43 * 8)) count="$2" conv=notrunc status=none
      start=$(go_address main.compute)
      for offset in {0..63}; do printf '%x\n' $((0x$start + offset)); done | "$build/tests/name_addresses" "$1" "$1"
    }
    expect '^main.inlined$' rewrite moved 16
    if grep 'not in a format' output; then fail "the layout of Go 1.27 is not known"; fi
    expect 'table of Go functions is not in a format' rewrite unknown 0
    ;;
  true_times)
    use perf
    for case in threads system_calls bursts fiber dlopen throws; do
      record --outside -- splits $case 2 >truth
      error=$(worst_error truth out.folded)
      echo "$case: $error%"
      awk -v error="$error" 'BEGIN { exit error * error > 10 * 10 }' || fail "$case is off"
    done
    ;;
  waits)
    use perf
    record --outside --clock wall -- waits each >truth
    expect_whole waits
    while read -r name time; do
      [[ $name == InShortSleeps ]] || expect_time "start_thread;.*Timed;${name}[; ]" $((${time%.*} * 95 / 100)) $((${time%.*} * 105 / 100))
    done <truth
    for way in perf ptrace; do
      use $way
      start sleep 30
      sleep 0.2
      record -p $target --clock wall --duration 0.5
      kill $target
      expect_time 'libc_start_main;.*nanosleep' 480 800
      expect nanosleep tickwalk report out.pb.gz --state waiting --label syscall=clock_nanosleep
    done
    ;;
  soak)
    cp "$build/tests/soak" .
    for way in perf ptrace; do
      use $way
      # Its libraries lie in the build, which another user may not reach.
      tickwalk=("${tickwalk[@]:${#as_user[@]}}")
      ./soak "$SOAK_SECONDS" bare &
      target=$!
      await has_started
      expect_no_growth "${tickwalk[@]}" -q -p $target --rate 10000 --every 2 -o part.pb.gz
      wait $target
    done
    ;;
  unharmed)
    RANDOM=1
    for way in perf ptrace; do
      use $way
      start steady signals >counts
      await test -e ready
      for ((round = 0; round < ${ATTACHMENTS:-60}; ++round)); do
        "${tickwalk[@]}" -q -p $target -F 10000 --duration 0.02 -o out.folded 2>/dev/null &
        if ((round % 2 == 0)); then
          sleep "0.0$((RANDOM % 3))$((RANDOM % 10))"
          kill -KILL $! 2>/dev/null || true
          wait $! 2>/dev/null || true
        else
          wait $!
        fi
        if grep -E '^(State:.[tT]|TracerPid:.[^0])' /proc/$target/task/*/status; then fail "it was left stopped or traced"; fi
      done
      record -p $target --duration 0.5
      expect_time pthread_kill 5 1100
      touch stop
      wait $target
      [[ $(<counts) == 'sent 0 0' ]] || fail "by $way, signals were lost or added: $(<counts)"
    done
    ;;
  own_names)
    need "${as_user[@]}" unshare --map-root-user --mount --pid --fork --mount-proc true
    cc -O2 -fPIC -shared -DNAME=Decoy "$here/../fixtures/link.c" -o decoy.so
    for way in perf ptrace; do
      use $way
      # Only its own mount namespace has these files.
      rm -rf inside && mkdir -m 777 inside && cp decoy.so inside/plugin.so
      cp "$build"/tests/fixtures/libplugin_small.so .
      start unshare --map-root-user --mount --pid --kill-child --mount-proc sh -c 'mount -t tmpfs none inside
        cp guest inside; cp libplugin_small.so inside/plugin.so; cp inside/plugin.so inside/again.so
        touch ready; until [ -e go1 ]; do sleep 0.01; done
        inside/guest unloads inside/plugin.so inside/again.so; sleep 0.1'
      await test -e ready
      attach
      touch go1
      wait $command
      expect_time 'main;.*CallBack;.*InnerSmall' 280 450

      # A program and its library are replaced while it runs.
      cp "$(command -v sqlite3)" "$(ldd "$(command -v sqlite3)" | awk '/libsqlite3/ { print $3 }')" inside
      start env LD_LIBRARY_PATH=inside inside/sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x + 1 from c limit 1e9) select sum(x) from c'
      await grep -qs libsqlite3 /proc/$target/maps
      for file in inside/*sqlite3*; do cp --remove-destination decoy.so "$file"; done
      record -p $target --duration 1
      kill $target
      expect_whole 'replaced files'
      expect_time 'libc_start_main;.*sqlite3_step;sqlite3VdbeExec' 200 1100
    done
    ;;
  kernel)
    use perf
    if (($(</proc/sys/kernel/perf_event_paranoid) >= 2)); then
      expect_failure 126 'kernel needs root.*perf_event_paranoid=1' "${tickwalk[@]}" --kernel -- touch started
      [[ ! -e started ]]
    fi
    if ((EUID != 0)); then echo "Skipped: kernel frames need root" && exit 77; fi
    tickwalk record -q --kernel -o out.folded -- splits system_calls 1 >truth
    expect_time '^_start;.*Part<1>.*read;.*_\[k\];vfs_read_\[k\];' 400 600
    ;;
  switches)
    for way in agent perf ptrace; do
      use ${way/agent/perf}
      if [[ $way == agent ]]; then
        # shellcheck disable=SC2016
        "${tickwalk[@]}" --paused -o out.folded -- sh -c 'touch ready; for n in 1 2 3; do
          until [ -e go$n ]; do sleep 0.01; done; guest burns $((n * 200)); touch done$n; done' 2>errors &
      else
        "${tickwalk[@]}" --paused -o out.folded -- steady phases 400 2>errors &
      fi
      await grep -qs "kill -USR1 $!" errors
      for step in USR2:1 USR1:2 USR2:3; do
        kill -"${step%:*}" $!
        sleep 0.1
        touch "go${step#*:}"
        await test -e "done${step#*:}"
        sleep 0.05
      done
      wait $!
      expect_time 'First|Third' 0 0
      expect_time 'Second|Burn' 350 450
      grep -q 'time missed 0\.[01]' errors || { cat errors && fail "the pauses count as missed time"; }
    done
    ;;
  refusals)
    use perf
    expect_failure 1 'no process has the id 2000000000' tickwalk record -p 2000000000
    expect_failure 2 'excludes' tickwalk record -p 1 -- true
    expect_failure 1 'may not look into process 1.*as root' "${tickwalk[@]}" -p 1
    expect_failure 126 'need the agent.*source auto' tickwalk record --source timer -- steady burns
    use ptrace
    start sleep 30
    sleep 0.1
    expect 'Source: ptrace' "${tickwalk[@]}" -p $target --duration 0.01
        grep -q 'Warning: .*stopped with ptrace.*cut short' output
    expect_failure 1 'perf events are refused.*(PERFMON|paranoid).*--source ptrace, which stops.*write short' \
      "${as_user[@]}" guest refuses_perf tickwalk record -p $target
    expect_failure 1 'ptrace is refused.*(SYS_PTRACE|ptrace_scope)' \
      "${as_user[@]}" guest refuses_ptrace tickwalk record --source ptrace -p $target
    # A child that has no agent runs on unsampled, and the warning says what would sample it.
    expect 'steady was not sampled.*--source ptrace' "${as_user[@]}" guest refuses_perf tickwalk record -q -- sh -c 'steady burns 200; true'
;;
  damaged)
    for way in perf ptrace; do
      use $way
      rm -f copy*
      record -- steady damage 2000
      expect_time SpinUnderGarbage 1000 2500
    done
    ;;
  *) exit 2 ;;
esac
