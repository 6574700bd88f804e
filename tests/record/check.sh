#!/usr/bin/env bash
# tickwalk record, as its users run it. Usage: check.sh CHECK BUILD
set -euo pipefail
self=$(realpath "$0")
readonly check=$1 build=$2 self
# Another user must be able to reach the scratch folder.
[[ $check != ordinary_user ]] || export TMPDIR=/tmp
# shellcheck source=tests/support/lib.sh
source "${self%/*}/../support/lib.sh"
export PATH=$build:$build/tests/record:$PATH
ulimit -c 0

record() { tickwalk record -o out.folded "$@"; }

expect_status() {
  local -ri wanted=$1
  local -i status=0
  shift
  "$@" || status=$?
  ((status == wanted)) || fail "status $status, not $wanted, from $*"
}

# Expects between LOW and HIGH milliseconds in the stacks that match.
expect_time() {
  local -ri time=$(count "${4:-out.folded}" "$1")
  ((time >= $2 && time <= $3)) || { head -c 3000 "${4:-out.folded}" && fail "$time ms in '$1', not $2 to $3"; }
}

# Expects a program's usual output, and 99% of its stacks to be whole.
expect_usual() {
  "$@" >usual
  rm -f ./*.o
  record -- "$@" >recorded
  cmp usual recorded
  local -ri all=$(count out.folded .) cut=$(count out.folded '^\[(truncated|spoiled|lost)')
  # One timer tick weighs up to 10 ms.
  ((all > 100 && cut <= all / 100 + 10)) || fail "$cut of $all ms of $1 are in stacks that were cut short"
}

await() {
  for _ in {1..600}; do
    [[ -e $1 ]] && return
    sleep 0.05
  done
  fail "$1 never came"
}

case $check in
  passes_things_on)
    [[ $(echo in | tickwalk record -- sh -c 'cat; printf "%s|" "$@"' sh '[a,b]' '' -- -o 2>errors) == $'in\n[a,b]||--|-o|' ]]
    grep -q 'wrote tickwalk.pb.gz' errors
    expect 'Top functions' tickwalk record guest burns 100
    expect Burn tickwalk report tickwalk.pb.gz
    expect_status 3 record -q -- sh -c 'exit 3'
    [[ $(ls /proc/self/fd) == $(record -q -- ls /proc/self/fd) ]]
    diff <(grep -E '^(SigBlk|Threads)' /proc/self/status) <(record -q -- grep -E '^(SigBlk|Threads)' /proc/self/status)
    tickwalk record -q -- bash -c 'trap "exit 9" TERM; touch ready; for _ in {1..300}; do sleep 0.1; done' &
    await ready
    kill -TERM $!
    expect_status 9 wait $!
    mkdir 'with space'
    cp "$build"/{tickwalk,libtickwalk-agent.so} 'with space'
    expect Compute 'with space/tickwalk' record -- guest burns 100
    ;;
  keeps_the_profile)
    for signal in 0 6 9 11; do
      expect_status $((signal == 0 ? 7 : 128 + signal)) record -q -- guest ends $signal
      expect_time Burn 300 500
    done
    (await ready && printf '\003' && await typed.folded) |
      script -qec 'exec env --default-signal=INT tickwalk record -o typed.folded -- guest awaits_ctrl_c' /dev/null || true
    expect_time Burn 300 500 typed.folded
    ;;
  follows_children)
    for source in auto timer signal; do
      record -q --source $source -- guest forks
      for id in 0 1 2; do expect_time "Burn<$id>" 130 270; done
    done
    record -q -- guest execs
    record -q --source signal -- guest execs
    ;;
  interrupts_no_call)
    record -- guest polls
    guest refuses_perf tickwalk record -- guest polls
    expect_status 1 record -q --clock wall -- guest polls
    ;;
  leaves_habits_alone)
    for habit in closes_all blocks_all uses_the_signals; do
      record -q -- guest $habit
      expect_time Burn 220 380
    done
    expect 'time missed 0\.[234]' record -- guest blocks_past_the_library
    grep -q 'Hint: some CPU time was missed' output
    (ulimit -Sn 64 && record -q -- guest idles 2000)
    expect_time pause 0 100
    ;;
  sources)
    expect 'Source: CPU timers \([0-9.]+ ms resolution\)' guest refuses_perf tickwalk record -- guest burns 100
    expect 'perf events are refused.*timer' guest refuses_perf tickwalk record --source perf -- guest burns 100
    expect 'Source: sender thread' record --source signal -- guest burns 100
    expect 'CPU time alone' record --source perf --clock wall -- true
    for source in timer signal; do
      expect 'wall-clock time' record --clock wall --source $source -o wall.pb.gz -- guest sleeps
      expect_time nanosleep 350 5000
    done
    expect 'wall-clock time' tickwalk report wall.pb.gz
    for unwinder in fp libunwind; do
      record -q --unwinder $unwinder -- guest burns 200
      expect_time Burn 130 270
    done
    ;;
  true_times)
    # Far looser than what benchmarks/accuracy shows on a quiet machine.
    for case in threads system_calls fiber dlopen throws crowds; do
      record -q -- splits $case 1 >truth
      error=$(worst_error truth out.folded)
      echo "$case: $error%"
      awk -v error="$error" 'BEGIN { exit error * error > 50 * 50 }' || fail "$case is off"
    done
    ;;
  perf_events)
    if ! record -q --source perf -- true; then exit 77; fi
    record -- splits locked 1 >truth
    awk -v error="$(worst_error truth out.folded)" 'BEGIN { print error; exit error * error > 35 * 35 }'
    expect 'Source: perf events, 10000 Hz asked, ([2-9]|1[01])[0-9]{3} Hz reached' record -F 10000 -- guest burns 1000
    ;;
  names_what_is_gone)
    cp "$build"/tests/fixtures/libplugin_{small,large}.so .
    record -q -- guest unloads ./libplugin_small.so "$PWD/libplugin_large.so"
    expect_time InnerSmall 130 270
    expect_time InnerLarge 130 270
    process=$(record -q -- guest generates 2>errors)
    rm "/tmp/perf-$process.map"
    expect_time 'main;.*late name;.*Burn' 130 270
    grep -q "perf-$process.map' is faulty at line 1" errors
    mkdir elsewhere
    record -q -o vm.pb.gz -- "$build/examples/tiny_vm" --perf elsewhere >/dev/null
    dump=$(basename elsewhere/jit-*.dump .dump)
    rm "/tmp/perf-${dump#jit-}.map"
    expect 'program.tiny:23  in frameless' tickwalk report vm.pb.gz --lines '^frameless$'
    ;;
  keeps_a_schedule)
    expect 'ended before the delay' record --delay 60 -- guest burns 50
    expect_time . 0 0
    # The program runs on until it sees the file.
    record -q --delay 0.3 --duration 0.4 -o late.folded -- timeout 30 sh -c 'until [ -e late.folded ]; do :; done'
    expect_time . 20 1000 late.folded
    tickwalk record -q --every 0.2 -o part.folded -- timeout 30 sh -c 'until [ -e part.0002.folded ]; do :; done'
    expect_time . 10 1000 part.0001.folded
    tickwalk record -q --every 0.1 -o all.folded -- guest burns 600
    cat all.*.folded >out.folded
    expect_time Burn 480 720
    ;;
  refuses_clearly)
    expect "cannot run 'no-such-program': not found in PATH" record -- no-such-program
    expect_status 127 record -- ./no-such-program
    touch plain
    expect 'chmod \+x' record -- ./plain
    echo 'int main() { return 0; }' | cc -x c -static -o static -
    printf '#!%s\n' "$PWD/static" >script
    chmod +x script
    for program in ./static ./script; do expect 'statically linked.*Link it' record -- $program; done
    install -m 4755 /bin/true set-id
    expect 'is set-id.*plain copy' record -- ./set-id
    expect_status 126 record -- ./set-id
    expect "cannot write 'missing/out.html': No such file.*-o" record -o missing/out.html -- touch started
    expect 'unknown extension' record -o out.svg -- touch started
    expect 'PROGRAM is required' tickwalk record
    expect 'not in range' record -F 0 -- touch started
    [[ ! -e started && ! -e out.folded && -z $(find . -name '.tickwalk*') ]]
    ;;
  real_programs)
    for program in sqlite3 xz /usr/bin/python3 make node; do need $program --version; done
    expect_usual sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x + 1 from c limit 2000000) select sum(x * x % 7) from c'
    seq 400000 >numbers
    expect_usual xz -T2 --block-size=500K -c numbers
    expect_time 'clone3?;.*liblzma|libc.so.*liblzma' 50 100000
    expect_usual /usr/bin/python3 -c 'import json; print(sum(len(json.loads(json.dumps(list(range(999))))) for _ in range(5000)))'
    for name in a b; do echo "#include <iostream>" >$name.cc; done
    expect_usual make -s -j2 a.o b.o
    expect_time '^_start' 100 100000
    cat >fib.js <<'END'
function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
const words = Array.from({ length: 300000 }, (_, i) => `${(i * 7919) % 10007}`);
console.log(fibonacci(36), words.sort((a, b) => (a < b ? -1 : 1))[5]);
require('fs').appendFileSync('maps', `/tmp/perf-${process.pid}.map\n`);
END
    expect_usual node --perf-basic-prof fib.js
    xargs rm -f <maps
    expect_time 'fibonacci .*fib.js' 20 100000
    expect_time '\[unknown\]' 0 $(($(count out.folded .) / 20 + 10))
    ;;
  ordinary_user)
    if ((EUID != 0)); then echo "Skipped: every other check has run as an ordinary user" && exit 77; fi
    mkdir -p copy/tests/{record,support}
    cp "$build"/{tickwalk,libtickwalk-agent.so} copy
    cp "$self" "$build"/tests/record/{guest,splits} copy/tests/record
    cp "${self%/*}/../support/lib.sh" copy/tests/support
    chmod -R a+rX .
    for name in ${CHECKS:-passes_things_on keeps_the_profile leaves_habits_alone sources refuses_clearly}; do
      env -i PATH=/usr/bin:/bin:/usr/local/bin setpriv --reuid=65534 --regid=65534 --clear-groups \
        copy/tests/record/check.sh "$name" "$PWD/copy"
    done
    ;;
  *) exit 2 ;;
esac
