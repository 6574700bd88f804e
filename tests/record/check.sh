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

record() { allow_for_stolen_time && tickwalk record -o out.folded "$@"; }

expect_status() {
  local -ri wanted=$1
  local -i status=0
  shift
  "$@" || status=$?
  ((status == wanted)) || fail "status $status, not $wanted, from $*"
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
    await test -e ready
    kill -TERM $!
    expect_status 9 wait $!
    mkdir 'with space'
    cp "$build"/{tickwalk,libtickwalk-agent.so} 'with space'
    expect Compute 'with space/tickwalk' record -- guest burns 100
    ;;
  many_libraries)
    for i in {1..50}; do cc -O2 -fPIC -shared -DNAME="link$i" "${self%/*}/../fixtures/link.c" -o "link$i.so"; done
    record -q -- many_libraries
    many_libraries own.folded
    for file in out.folded own.folded; do
      expect_time "main;$(printf 'link%d;' {1..50})[^;]*Spin" $(($(count $file Spin) - 1)) 600 $file
      expect_time Spin 250 600 $file
    done
    ;;
  thread_states)
    need go version
    for source in auto timer; do
      tickwalk record -q --source $source -o dd.pb.gz -- dd if=/dev/urandom of=/dev/null bs=1M count=100 2>/dev/null
      tickwalk report dd.pb.gz -o again.pb.gz
      expect '\( *(9[0-9]\.[0-9]+|100(\.0+)?)%\): system' go tool pprof -tags again.pb.gz
      tickwalk record -q --source $source -o awk.pb.gz -- awk 'BEGIN { for (i = 0; i < 1e7; ++i) sum += i }'
      expect '\( *([89][0-9]\.[0-9]+|100(\.0+)?)%\): user' go tool pprof -tags awk.pb.gz
    done
    ;;
  from_outside)
    # check_outside.sh has the rest, for x86-64 alone.
    for source in auto ptrace; do
      allow_for_stolen_time
      tickwalk record -q --source $source --outside -o out.folded -- guest burns 500
      expect_time '^[^[].*main;.*Burn' 400 600
    done
    ;;
  keeps_the_profile)
    for signal in 0 6 9 11; do
      expect_status $((signal == 0 ? 7 : 128 + signal)) record -q -- guest ends $signal
      expect_time Burn 300 500
    done
    (await test -e ready && printf '\003' && await test -e typed.folded) |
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
    record -q --clock wall -- guest polls
    ;;
  leaves_habits_alone)
    for habit in closes_all blocks_all uses_the_signals; do
      record -q -- guest $habit
      expect_time Burn 220 380
    done
    expect 'time missed 0\.[234]' record -- guest blocks_past_the_library
    grep -q 'Hint: some CPU time was missed' output
    # Small stacks, so that the threads fit into 32 bits.
    (ulimit -Sn 64 -s 512 && record -q -- guest idles 2000)
    expect_time pause 0 100
    ;;
  sources)
    expect 'Source: CPU timers \([0-9.]+ ms resolution\)' guest refuses_perf tickwalk record -- guest burns 100
    expect_failure 1 'perf events are refused.*timer' guest refuses_perf tickwalk record --source perf -- guest burns 100
    expect 'Source: CPU timers' record --source timer --rate 100 -- guest burns 100
    expect 'Source: sender thread' record --source signal -- guest burns 100
    for source in timer signal; do
      expect 'wall-clock time' record --clock wall --source $source -o wall.pb.gz -- guest sleeps
      expect_time nanosleep 350 5000
    done
    expect 'wall-clock time' tickwalk report wall.pb.gz
    for unwinder in fp libunwind; do
      [[ $unwinder == fp || $(uname -m) == x86_64 ]] || continue
      record -q --unwinder $unwinder -- guest burns 200
      expect_time Burn 130 270
    done
    ;;
  true_times)
    for case in threads system_calls fiber dlopen throws crowds; do
      record -q -- splits $case 2 >truth || {
        (($? == 77)) || fail "recording $case"
        continue  # splits has said why it skips this case.
      }
      error=$(worst_error truth out.folded)
      echo "$case: $error%"
      bound=10
      # Threads of 1 ms: see the limits in docs/accuracy.md.
      [[ $case == crowds ]] && bound=20
      # See docs/platforms.md.
      [[ $case == threads && -v EMULATED_MACHINE ]] && bound=20
      [[ $case == crowds && -v EMULATED_MACHINE ]] && bound=60
      awk -v error="$error" -v bound=$bound 'BEGIN { exit error * error > bound * bound }' || fail "$case is off"
    done
    ;;
  perf_events)
    if ! record -q --source perf -- guest burns 1; then exit 77; fi
    expect 'Source: perf events, 100 Hz' record --rate 100 -- guest burns 100
    record -- splits locked 3 >truth
    awk -v error="$(worst_error truth out.folded)" 'BEGIN { print error; exit error * error > 10 * 10 }'
    expect 'Source: perf events, 10000 Hz asked, ([2-9]|1[01])[0-9]{3} Hz reached' record -F 10000 -- guest burns 1000
    ;;
  names_late_libraries)
    cp "$build"/tests/fixtures/libplugin_{small,large}.so .
    record -q -- guest unloads ./libplugin_small.so "$PWD/libplugin_large.so"
    expect_time 'main;.*CallBack;.*InnerSmall' 130 270
    expect_time 'main;.*CallBack;.*InnerLarge' 130 270
    ;;
  misses_a_32_bit_child)
    need test -e /usr/lib32/libc.so.6
    cat >narrow.c <<'END'
int puts(const char*);
void exit(int);
__attribute__((force_align_arg_pointer)) void _start(void) { puts("ran"); exit(0); }
END
    cc -m32 -nostdlib narrow.c /usr/lib32/libc.so.6 -o narrow
    record -q -- sh -c './narrow >printed 2>&1; guest burns 200' 2>errors
    [[ $(<printed) == ran ]] || fail "the child printed: $(<printed)"
    grep -q 'a 32-bit process was not sampled' errors
    expect_time Burn 130 270
    ;;
  names_generated_code)
    process=$(record -q -- guest generates 2>errors)
    rm "/tmp/perf-$process.map"
    expect_time 'main;.*late name;.*Burn' 130 270
    grep -q "perf-$process.map' is faulty at line 1" errors
    process=$(record -q -- guest rewrites_its_map)
    rm "/tmp/perf-$process.map"
    for name in first a_longer_second an_equal_number last; do expect_time ";$name;" 130 270; done
    mkdir elsewhere
    record -q -o vm.pb.gz -- "$build/examples/tiny_vm" --perf elsewhere >/dev/null
    dump=$(basename elsewhere/jit-*.dump .dump)
    rm "/tmp/perf-${dump#jit-}.map"
    expect 'program.tiny:23  in frameless' tickwalk report vm.pb.gz --lines '^frameless$'
    ;;
  jit_tables)
    # The first samples are taken before the command has read the table.
    for way in --quiet --outside; do
      record $way -- jit_tables
      expect_time 'main;Middle[^;]*;generated;Inner' 350 700
    done
    ;;
  adds_up)
    # Each of these ends before its first tick is due. The shell prints what it and they have used.
    record -q -o out.pb.gz -- bash -c 'for _ in {1..500}; do /bin/true; sed -n 1p /dev/null; done; times' >used
    used=$(awk -F '[ms ]+' '{ sum += 60 * ($1 + $3) + $2 + $4 } END { printf "%d", 1000 * sum }' used)
    expect_time . $((used * 97 / 100)) $((used * 103 / 100 + 20))
    (($(count out.folded '^\[unsampled\] ') < used / 10)) || fail "too much time is nobody's"
    for program in true sed; do
      tickwalk report out.pb.gz --process "^(/bin/)?$program" -o part.folded
      expect_time . $((used / 6)) "$used" part.folded
    done
    expect 'unsampled in sed' tickwalk report out.pb.gz
    ;;
  names_a_stripped_main)
    echo 'int main(void) { for (volatile int i = 0; i < 200000000; ++i) {} }' >spin.c
    for kind in -pie -no-pie; do
      cc -O2 -s $kind spin.c -o spin
      record -q -- ./spin 2>/dev/null
      expect_time ';main ' $(($(count out.folded '^[^[]') / 2 + 1)) 100000
    done
    ;;
  keeps_a_schedule)
    expect 'ended before the delay' record --delay 60 -- guest burns 50
    expect_time . 0 0
    # The program runs on until it sees the file.
    record -q --delay 0.3 --duration 0.4 -o late.folded -- timeout 30 sh -c 'until [ -e late.folded ]; do :; done'
    expect_time . 20 1000 late.folded
    tickwalk record -q --every 0.2 -o part.folded -- timeout 30 sh -c 'until [ -e part.0003.folded ]; do :; done' 2>errors
    expect_time . 10 1000 part.0001.folded
    [[ -z $(uniq -d errors) ]] || fail "each profile repeated the warning that the shell is stripped"
    tickwalk record -q --every 0.1 -o all.folded -- guest burns 600
    cat all.*.folded >out.folded
    expect_time Burn 480 720
    ;;
  refuses_clearly)
    expect_failure 127 "cannot run 'no-such-program': not found in PATH" record -- no-such-program
    expect_status 127 record -- ./no-such-program
    touch plain
    expect_failure 126 'chmod \+x' record -- ./plain
    install -m 4755 /bin/true set-id
    expect_failure 126 'is set-id.*plain copy' record -- ./set-id
    expect_failure 1 "cannot write 'missing/out.html': No such file.*-o" record -o missing/out.html -- touch started
    expect_failure 1 'unknown extension' record -o out.svg -- touch started
    expect_failure 2 'PROGRAM is required' tickwalk record
    expect_failure 2 'not in range' record -F 0 -- touch started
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
END
    expect_usual node fib.js
    expect_time 'fibonacci .*fib.js' 20 100000
    expect_time '\[unknown\]' 0 $(($(count out.folded .) / 20 + 10))
    ;;
  cannot_be_told)
    # What the manual says that a program can notice, in one column of its table.
    documented() {
      awk -F' *[|] *' -v column="$1" '/^## What a program can notice/ { inside = 1; next } /^## / { inside = 0 }
        inside && /^[|] `/ && $column != "" { gsub(/`/, "", $2); print $2 }' "${self%/*}/../../docs/signal-safety.md" | sort
    }
    # The agent's thread-local variables take a few bytes from each thread's stack.
    differences() {
      awk -F': ' 'NR == FNR { bare[$1] = $2; next }
        $1 == "usable stack" ? $2 < bare[$1] - 128 : $2 != bare[$1] { print $1 }' bare "$1"
    }
    start() { env --ignore-signal=CHLD,HUP --block-signal=USR2 "$@"; }
    start probe >bare
    for source in auto timer signal; do
      start tickwalk record -q --source $source -- probe >recorded.$source
      start probe $source >embedded.$source
    done
    for way in recorded:3 embedded:4; do
      for report in "${way%:*}".*; do
        [[ $(wc -l <"$report") == $(wc -l <bare) ]] || fail "$report is not whole"
        differences "$report"
      done | sort -u >noticed
      diff <(documented "${way#*:}") noticed || { tail -n+1 bare "${way%:*}".* && fail "the manual's list is not true of ${way%:*}"; }
    done
    ;;
  forwards_a_signal_once)
    for target in group command; do
      rm -f ready
      setsid env --default-signal=INT tickwalk record -q -- guest counts_interrupts >interrupts &
      await test -e ready
      sleep 0.1
      read -r group command <ready
      if [[ $target == group ]]; then kill -INT -- "-$group"; else kill -INT "$command"; fi
      wait $!
      [[ $(<interrupts) == 1 ]] || fail "a signal for the $target came $(<interrupts) times"
    done
    ;;
  follows_daemons)
    expect 'still run.*--wait-for-descendants' record -q -- guest daemonises
    await test -e 'done'
    expect 'still run' record -q -- sh -c 'sleep 1 &'
    record -q --wait-for-descendants -- guest daemonises 2>errors
    expect_time Burn 400 600
    record -q -- sh -c 'true | sleep 0.1' 2>>errors
    if grep 'still run' errors; then exit 1; fi
    ;;
  names_threads)
    tickwalk record -q -- guest names_its_threads
    tickwalk report tickwalk.pb.gz --full >full.txt
    # The main thread alone has the program's name.
    (($(grep -c ' worker[0-7] (' full.txt) >= 6 && $(grep -c ' guest (' full.txt) <= 1)) || { cat full.txt && exit 1; }
    ;;
  boost_fibers)
    record -q -- boost_fibers
    expect_time '^make_fcontext;.*Burn' 220 380
    expect_time truncated 0 10
    ;;
  node_lines)
    need node --version
    cat >hot.js <<'END'
function hot(count) {
  let cheap = 0;
  let costly = 1;
  for (let i = 0; i < count; i++) {
    cheap += 1;
    costly = Math.sin(costly) + Math.cos(i) + Math.log(i + 2);
    cheap -= 1;
  }
  return cheap + costly;
}
for (const end = process.cpuUsage().user + 1e6; process.cpuUsage().user < end;) hot(100000);
END
    # This stands for a version that tickwalk cannot read, whose code only its own files can name.
    for file in "$(command -v node)" $(ldd "$(command -v node)" | awk '/libnode/ { print $3 }'); do
      LC_ALL=C sed 's/v8dbg_SmiTag/v8dbg_SmiTaX/g' "$file" >"${file##*/}"
    done
    chmod +x node
    export PATH=$PWD:$PATH LD_LIBRARY_PATH=$PWD
    record() { tickwalk record --outside -o out.folded -o tickwalk.pb.gz "$@"; }
    expect 'Hint: [0-9]+% of the profile passes through \[unknown\]' record -- node hot.js
    record -q -- sh -c 'echo $$ >id && exec node --perf-basic-prof hot.js'
    rm "/tmp/perf-$(<id).map"
    expect_time ':.hot .*hot.js' 500 5000
    record -q -- node --perf-prof --no-turbo-inlining hot.js
    tickwalk report tickwalk.pb.gz --focus ':.hot ' --lines ':.hot ' | sed '1,/  line$/d' >lines
    cat lines
    grep -Eq "^ +([89][0-9]|100)\.[0-9]% .* $PWD/hot.js:6 " lines || fail "line 6 does not have the time"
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
