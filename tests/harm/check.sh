#!/usr/bin/env bash
# With default settings, and as an ordinary user, tickwalk harms no program, saves none
# of its secrets, and loses none of its code. Usage: check.sh CHECK BUILD
set -euo pipefail
self=$(realpath "$0")
readonly check=$1 build=$2 self here=${self%/*}
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
cp "$build"/{tickwalk,libtickwalk-agent.so} "$build"/tests/harm/{habits,habits_profiled,jail} .
chmod 777 .
export PATH=$PWD:$PATH
ulimit -c 0

# Runs a command as an ordinary user, and expects it to succeed.
run() {
  rm -f out.*
  allow_for_stolen_time
  timeout -k 1 100 "${as_user[@]}" "$@" >printed 2>errors || { local -r status=$? && cat printed errors && fail "status $status from $*"; }
}
record() { run tickwalk record -q -o out.folded "$@"; }
# Runs a habit bare, and under each kind of profiling.
in_each_way() {
  run habits "$@"
  record -- habits "$@"
  record --clock wall -- habits "$@"
  run habits_profiled "$@"
  run env WALL=1 habits_profiled "$@"
}
need_perf() { need "${as_user[@]}" tickwalk record --outside --source perf -o probe.txt -- true; }
# Starts a program, and records it with -p.
attach_to() {
  "${as_user[@]}" "$@" &
  local -ri target=$!
  await grep -qsv -e setpriv -e bash -e check.sh /proc/$target/comm
  sleep 0.05
  record -p $target
  wait $target
}
readonly whole_burn='^_start;.*;main;.*Burn'

case $check in
  cancellation)
    in_each_way cancels
    record --source signal -F 10000 -- habits cancels
    in_each_way exits_while_cancelled
    ;;
  jumps)
    record -F 10000 -- habits jumps
    run habits_profiled jumps
    ;;
  inherited_filters)
    for action in kill kill-thread trap errno; do
      for call in perf_event_open process_vm_readv close_range prctl rt_tgsigqueueinfo ptrace; do
        echo "$action $call"
        for way in habits_profiled 'env WALL=1 habits_profiled' 'tickwalk record -q -o out.folded -- habits'; do
          # shellcheck disable=SC2086
          run jail $action $call $way does_all
          expect_time 'main;.*DoesAll' 10 1000
        done
      done
      record --clock wall -- jail $action perf_event_open habits does_all
    done
    expect_failure 1 'perf events are refused' jail kill perf_event_open tickwalk record --source perf -- true
    expect_failure 126 'ptrace is refused' jail kill ptrace tickwalk record --source ptrace -- true
    expect_failure 126 'perf events are refused' jail kill perf_event_open tickwalk record --outside -- true
    ;;
  refused_timers)
    need_perf
    # The sender needs no timer, but it makes calls fail. So it runs only when asked.
    for limit in 'jail '{kill,kill-thread,trap,errno}' '{timer_create,timer_settime} 'prlimit --sigpending=0'; do
      read -ra limited <<<"$limit"
      for clock in cpu wall; do
        run "${limited[@]}" tickwalk record --clock $clock -o out.folded -- habits polls
        expect_time "$whole_burn" 50 1000
        grep -q 'Source: perf events from outside' errors || fail "$limit: $(<errors)"
      done
      expect_failure 2 'timers are refused.*source signal' "${limited[@]}" habits_profiled polls
      expect_failure 2 'timers are refused.*source signal' "${limited[@]}" env WALL=1 habits_profiled polls
      run "${limited[@]}" env SOURCE=signal habits_profiled burns 100
      expect_time "$whole_burn" 10 1000
    done
    neither=(jail errno timer_create jail errno perf_event_open tickwalk record -o out.folded)
    expect 'habits was not sampled.*timers are refused.*--source signal.*perf events are refused' "${neither[@]}" -- habits polls
    grep -q 'Source: none' output || fail "$(<output)"
    expect 'the heap of habits is not sampled' jail errno timer_create tickwalk record -q --heap -- habits polls
    run "${neither[@]}" --source signal -- habits burns 100
    expect_time "$whole_burn" 10 1000
    ;;
  own_filters)
    need_perf
    for way in prctl seccomp strict unseen; do
      for clock in cpu wall; do
        record --clock $clock -- habits sandboxes_itself $way
        expect_time 'main;.*BurnInSandbox' 50 5000
      done
    done
    record -- habits forbids_the_clock
    expect_time 'main;.*BurnInSandbox' 50 5000
    record --duration 0.1 -- habits sandboxes_itself unseen
    run habits_profiled sandboxes_itself unseen at_once
    ;;
  handler_calls)
    need strace -V
    # The calls in the first column of the manual's table.
    awk -F' *[|] *' '/^### In a tick/ { inside = 1; next } /^#/ { inside = 0 } inside && /^[|] `/ { print $2 }' \
      "$here/../../docs/signal-safety.md" | tr -d '`' | sort >documented
    trace() { strace -ff -o trace -qq "$@" >/dev/null 2>errors || { cat errors && fail "$*"; }; }
    for options in '' '--clock wall' '--source signal' '--source timer -F 100' '--duration 0.05'; do
      # shellcheck disable=SC2086
      trace tickwalk record -q $options -- sh -c 'habits does_all; habits burns 200'
    done
    trace tickwalk record -q -- /usr/bin/python3 -c 'import json; [json.dumps(list(range(999))) for _ in range(2000)]'
    trace tickwalk record -q -- node -e 'for (let i = 0, x = 1; i < 2e7; ++i) x = Math.sin(x + i)'
    trace "$build/examples/tiny_vm"
    trace habits_profiled does_all
    trace env WALL=1 habits_profiled does_all
    awk 'FNR == 1 { inside = 0 } /^--- SIG(URG|PROF) / { inside = 1; next }
         inside && /^[a-z_0-9]+\(/ { sub(/\(.*/, ""); print; inside = $0 != "rt_sigreturn" }' trace.* | sort -u >made
    diff documented made || fail "the manual's list of a tick's system calls is not true"
    ;;
  never_refreshes)
    need strace -V
    need_perf
    # A search catches about one return in six, so it needs many calls, each longer than 8 periods.
    run strace -o trace -e trace=ioctl,perf_event_open tickwalk record -q --outside -F 10000 -o out.folded -- \
      dd if=/dev/urandom of=/dev/null bs=1M count=400
    grep -q 'sample_period=20000,' trace || fail "it never searched for the caller of a long system call"
    if grep REFRESH trace; then fail "that call hangs some kernels"; fi
    expect_time ';main' $(($(count out.folded .) * 8 / 10)) 100000
    ;;
  sanitizers)
    need_perf
    for kind in g++:{thread,address,leak,undefined} clang++:{thread,memory,address,leak,undefined}; do
      echo "$kind"
      "${kind%:*}" -O1 -g -fsanitize="${kind#*:}" "$here/sanitized.cc" -pthread -o sanitized
      for launch in '-- ./sanitized' '--clock wall -- env ./sanitized'; do
        # shellcheck disable=SC2086
        record $launch
        if grep -E 'Sanitizer|runtime error' errors; then fail "$kind reported that"; fi
        (($(count out.folded Churn) > 150)) || fail "$kind has $(count out.folded Churn) ms in Churn"
      done
    done
    ;;
  limits)
    need_perf
    # Runs a habit under a limit, bare and recorded. The user is one that has nothing else running.
    ((EUID != 0)) || as_user=(setpriv --reuid 65531 --regid 65531 --clear-groups)
    limited() {
      local -r limit=$1
      shift
      run prlimit "$limit" habits "$@"
      mv printed bare
      for clock in cpu wall; do
        record --clock $clock -- prlimit "$limit" habits "$@"
        expect_time "$whole_burn" 100 2000
        run prlimit "$limit" tickwalk record -q --clock $clock -o out.folded -- habits "$@"
        expect_time "$whole_burn" 100 2000
      done
    }
    limited --memlock=$((8 << 20)) locks_memory
    (($(<printed) > $(<bare) * 9 / 10 && $(<printed) < $(<bare) + 1024)) || fail "$(<printed) KiB are locked, not $(<bare)"
    limited --as=$((200 << 20)) allocates 188
    limited --data=$((200 << 20)) allocates 197
    limited --fsize=$((1 << 20)) burns 200
    limited --nofile=100 burns 200
    limited --stack=$((128 << 10)) burns 200
    ((EUID == 0)) || { echo "Skipped: the limits on timers and processes count all that this user runs" && exit 77; }
    limited --sigpending=50 makes_timers 49
    # With too few processes for its own threads, the command still saves.
    for count in 2 3; do
      "${as_user[@]}" prlimit --nproc=$count tickwalk record -q -o out.folded -- habits burns 200
      expect_time "$whole_burn" 100 2000
    done
    ;;
  many_threads)
    run habits starts_threads 4000
    mv printed bare
    record -- habits starts_threads 4000
    # Each heap of glibc's takes two, and there are eight for each CPU.
    (($(<printed) < $(<bare) + 50 + 16 * $(nproc))) || fail "$(<printed) mappings, where it has $(<bare) bare"
    ;;
  one_thread)
    need_perf
    need "${as_user[@]}" unshare --map-root-user true
    record --clock wall -- unshare --map-root-user --mount habits burns 300
    expect_time "$whole_burn" 200 2000
    ((EUID == 0)) || { echo "Skipped: changing the user needs root" && exit 77; }
    tickwalk record -q --clock wall -o root.folded -- "${as_user[@]}" habits burns 300
    expect_time "$whole_burn" 200 2000 root.folded
    ;;
  collected_signals)
    record -- env --block-signal habits collects_signals
    expect_time Burn 100 400
    run env --block-signal habits_profiled collects_signals
    ;;
  secrets)
    need_perf
    touch input.c
    # shellcheck disable=SC2016
    script='habits burns 150 --password=key-in-option key-as-word input.c; (exec -a key-as-name habits burns 150)
            /bin/true key-of-short-program; env -i ./habits burns 150 key-from-outside; habits sets_title "$0"'
    outputs=(-o out.pb.gz -o out.html -o out.txt -o out.speedscope.json -o out.cpuprofile)
    look_for_keys() {
      tickwalk report out.pb.gz --full --group-by process >processes
      tickwalk report out.pb.gz --json --group-by process >out.json
      { zcat -f out.* && cat errors processes; } | { grep -ao 'key-[a-z-]*' || true; } | sort -u | xargs
    }
    export TOKEN=key-in-environment
    for way in --clock=cpu --clock=wall --outside; do
      record $way "${outputs[@]}" -- bash -c "$script" key-with-room-for-a-title
      [[ -z $(look_for_keys) ]] || fail "$way saved $(look_for_keys)"
      grep -q ' habits input.c ' processes || { cat processes && fail "the file's name is gone"; }
    done
    outputs+=(-o out.folded)
    "${as_user[@]}" habits sets_title key-with-room-for-a-title &
    await grep -qs worker /proc/$!/cmdline
    record "${outputs[@]}" -p $!
    [[ -z $(look_for_keys) ]] || fail "-p saved $(look_for_keys)"
    record --keep-arguments "${outputs[@]}" -- bash -c "$script" key-with-room-for-a-title
    [[ $(look_for_keys) == *key-as-name*key-as-word*key-from-outside*key-in-option*key-in-title* ]] || fail "kept only $(look_for_keys)"
    [[ $(look_for_keys) != *environment* ]]
    ;;
  children_without_agent)
    need_perf
    need "${as_user[@]}" unshare --map-root-user true
    for launcher in 'env -i' 'env -u TICKWALK_RECORDING' 'unshare --map-root-user' 'unshare --map-root-user --pid --fork' \
      'jail errno timer_create' 'jail kill timer_create' 'setpriv --no-new-privs'; do
      # Each is sampled once: the last by its own agent again.
      record -- sh -c "$launcher ./habits burns 400; true"
      expect_time "$whole_burn" 300 440
    done
    need man --version
    { echo '.TH LONG 1' && seq 60000 | sed 's/.*/.B word&\nand more/'; } >long.1
    record -o out.pb.gz -- man -l long.1
    tickwalk report out.pb.gz --process troff -o out.folded 2>/dev/null
    expect_time '^[^[].*libc_start_main' $(($(count out.folded .) * 9 / 10 + 20)) 100000
    expect "habits was not sampled.*environment lacks.*perf events are refused" \
      jail errno perf_event_open tickwalk record -q -- env -i ./habits burns 200
    expect "was not sampled.*seccomp filter.*perf events are refused" \
      jail errno perf_event_open tickwalk record -q -- jail kill timer_create habits burns 200
    ;;
  set_id_children)
    need_perf
    ((EUID == 0)) || { echo "Skipped: making a set-id program needs root" && exit 77; }
    install -o 65533 -m 4755 habits set-id
    for way in --outside --clock=cpu; do
      allow_for_stolen_time
      tickwalk record -q $way -o root.folded -- sh -c './set-id burns 500; true'
      expect_time "$whole_burn" 350 550 root.folded
      record $way -- sh -c './set-id burns 300; true'
      grep -q 'set-id was not sampled.*is set-id.*only root' errors || { cat errors && fail "no warning with $way"; }
    done
    ;;
  layouts)
    need_perf
    for linker in bfd gold lld mold; do
      for layout in '-no-pie -Wl,--section-start=.far=0x800000' '-pie -Wl,--section-start=.far=0x800000,--build-id=none' \
        '-pie -Wl,--build-id=none'; do
        echo "$linker $layout"
        # shellcheck disable=SC2086
        cc -O1 -fPIC -fuse-ld=$linker $layout "$here/two_segments.c" -o laid_out
        for moves in '' moves; do
          # shellcheck disable=SC2086
          for way in 'record --' 'record --outside --' attach_to; do
            [[ -z $moves || $way != 'record --' ]] || continue
            $way ./laid_out $moves
            expect_time 'libc_start_main;.*main;Run;Leaf ' $(($(count out.folded .) * 85 / 100 + 5)) 1000
          done
        done
      done
      cc -O1 -fPIC -shared -fuse-ld=$linker -Wl,--section-start=.far=0x800000,--build-id=none "$here/two_segments.c" -o laid_out.so
      record -- habits loads_and_deletes laid_out.so unlink
      expect_time '^_start;.*;Run;Leaf ' 300 500
    done
    ;;
  deleted_libraries)
    need_perf
    cc -O1 -fPIC -shared "$here/two_segments.c" -o library.so
    for way in unlink memfd open-memfd; do
      record -- habits loads_and_deletes library.so $way
      expect_time '^_start;.*;Run;Leaf ' 300 500
      # From outside, the file is gone unless the program still has it open. Memory has the exported names.
      attach_to habits loads_and_deletes library.so $way
      [[ $way == open-memfd ]] && leaf=Leaf || leaf='[^;]*'
      expect_time "^_start;.*;Run;$leaf " 150 500
    done
    ;;
  refused_copies)
    for action in errno kill; do
      run jail $action perf_event_open jail $action process_vm_readv tickwalk record -q --source ptrace -o out.folded -- habits burns 300
      expect_time "$whole_burn" 200 400
    done
    need_perf
    run taskset --cpu-list 0 tickwalk record -q --outside -o out.folded -- taskset --cpu-list $(($(nproc) - 1)) habits burns 300
    expect_time "$whole_burn" 200 400
    ;;
  numpy)
    # For scripts/test-hosts, whose Python another user may not be able to reach.
    as_user=()
    OPENBLAS_CORETYPE=Haswell OPENBLAS_NUM_THREADS=1 record -- "$PYTHON" -c 'import numpy
def multiply(matrix):
    for _ in range(20): matrix @ matrix
for kind in "fdD": multiply(numpy.ones((700, 700), kind))'
    for kernel in sgemm dgemm zgemm; do
      all=$(count out.folded ";${kernel}_kernel(_.)?_HASWELL ")
      ((all > 50)) || fail "$kernel has $all ms"
      expect_time "^_start;.*;multiply .*;${kernel}_kernel(_.)?_HASWELL " $((all * 99 / 100)) "$all"
    done
    ;;
  *) exit 2 ;;
esac
