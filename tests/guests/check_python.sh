#!/usr/bin/env bash
# Python's frames, as an ordinary user. Usage: [PYTHON=PATH] check_python.sh CHECK BUILD
set -euo pipefail
# shellcheck source=tests/guests/lib.sh
source "$(dirname "$0")/lib.sh"
readonly python=${PYTHON:-/usr/bin/python3}
cp "$build/tests/guests/python_host" "$here/work.py" .
need "${as_user[@]}" "$python" -c 'import ctypes, zlib'

# A pattern for functions of work.py that call each other, with any native frames between.
chain() { printf ';%s \\(work.py\\)(;[^(;]*)*' "$@"; }

case $check in
  split)
    record -- "$python" work.py split 1.5 >truth
    expect_split
    expect_time 'work.py.*\[unknown\]' 0 15
    ./tickwalk report out.pb.gz --hide-runtime -o out.folded
    expect_time '<module> \(work.py\);split \(work.py\);sixty \(work.py\);spin \(work.py\)' 750 1100
    ./tickwalk report out.pb.gz -o out.html
    grep -q '"sixty (work.py)",[0-9]*,3,' out.html || fail "the page does not know the language"
    ;;
  running)
    record_running "$python" work.py running 2 >truth
    expect_split
    ;;
  naps) expect_share_of_naps "$python" work.py ;;
  holders)
    for mode in record attach; do
      WALL=1 sample_in $mode 1000 "$python" work.py contends
      expect_blamed keeps_the_gil 650 900 --label lock=GIL
      expect_blamed takes_turns 150 1500 --label lock=GIL
    done
    "${as_user[@]}" "$python" work.py deadlocks &
    await test -e ready
    sleep 0.2
    expect '^Deadlock' "${as_user[@]}" tickwalk dump -p $!
    grep -A4 ^Deadlock output | tr -d '\n' | grep -Eq 'in deadlocks \(work.py\).*for GIL, held by.*has_the_gil \(work.py\).*for 0x'
    ;;
  heap)
    cp "$build/libtickwalk-heap.so" .
    record --heap -- "$python" work.py allocates
    expect "^Python's objects of up to 512 bytes" ./tickwalk report out.pb.gz
    grep -A2 '^Still live' output | tail -1 | grep -Eq ' [2-5][0-9]\.[0-9] MiB .* keeps_lists'
    ./tickwalk report out.pb.gz --value inuse_space -o out.folded 2>/dev/null
    expect_time "$(chain drops_lists)" 0 0
    ;;
  unnoticed)
    sample_in attach 1000 "$python" work.py writes > >(wc -c >bytes)
    await test -s bytes
    (($(<bytes) == 100000000)) || fail "$(<bytes) bytes arrived"
    expect_time "$(chain writes)" 20 100000
    ;;
  moving)
    (($(nproc) > 1)) || { echo "Skipped: it needs two CPUs" && exit 77; }
    sample_in attach 1000 "$python" work.py migrates 0.6
    expect_time "^[^[].*$(chain migrates spin)" 400 700
    # The command may not run where the thread does, so no read can be trusted.
    rm out.*
    mapfile -t cpus < <("$python" -c 'import os; print(*os.sched_getaffinity(0), sep="\n")')
    "${as_user[@]}" taskset -c "${cpus[0]}" tickwalk record -q --outside -o out.folded -- \
      taskset -c "${cpus[1]}" "$python" work.py spin 0.4 2>errors
    expect_time '^\[Python frames missing\];_start;.*_PyEval_EvalFrameDefault' 300 1000
    expect_time "$(chain spin)" 0 0
    grep -q 'must be allowed on every CPU' errors
    ;;
  mixed)
    record -- "$python" work.py mixed
    for stack in "$(chain mixed compress);deflate" "$(chain sort_in_c);qsort[^(]*$(chain compare spin)" \
      "$(chain mixed consume produce spin)" "$(chain mixed).*$(chain outer_task inner_task spin)" \
      "$(chain mixed Größe.__init__ Größe.𠮷 Größe.測る spin)" "Thread.run \(threading.py\)[^(]*$(chain in_thread spin)" \
      "$(chain mixed in_child spin)" "^\[truncated\].*$(chain recurse spin)" "^_start.*$(chain mixed recurse recurse)"; do
      expect_time "$stack" 110 220
    done
    grep -E '^_start.*;recurse .*;spin ' out.folded | awk -F ';recurse ' 'NF != 202 { exit 1 }' || fail "the depth of a recursion"
    ;;
  lines)
    record --clock wall -- "$python" work.py lines >truth
    ./tickwalk report out.pb.gz --focus '^lines.<locals>.probe' --state waiting --lines '^jumpy' |
      grep -Eo 'jumpy.py:[0-9]+' | cut -d: -f2 | sort -n >found
    [[ $(wc -l <truth) == 7 ]] || fail "the program printed no lines"
    diff truth found
    ;;
  waits)
    record --clock wall -- "$python" work.py waits
    # It sleeps for 100 ms, and waits for the GIL for the rest of the other's 720.
    expect_time "$(chain wants_the_gil).*pthread_cond_timedwait" 500 900
    expect_time "$(chain waits holds_the_gil).*usleep" 650 900
    ;;
  churn)
    record_churn "$python" work.py
    expect_whole
    expect_right_names churn_once
    attach_to_churn "$python" work.py
    expect_right_names churn_once
    ;;
  real_program)
    # The standard library's tokenizer, as a command, on a large file of its own.
    program=(-m tokenize -e "$("$python" -c 'import _pydecimal; print(_pydecimal.__file__)')")
    rate=5000 expect_usual "$python" "${program[@]}"
    "$python" -m cProfile -o own.stats "${program[@]}" >/dev/null
    "$python" "$here/compare_with_cprofile.py" ./tickwalk out.pb.gz own.stats
    ;;
  embedded)
    "${as_user[@]}" ./python_host out.folded work.py split 1.5 >truth
    expect_split
    # The host has a label too, so its own copy of tickwalk walks for the agent.
    record -- ./python_host own.folded work.py split 1.5 >truth
    ./tickwalk report out.pb.gz --label part=script -o out.folded
    expect_split
    ;;
  *) fail "no check '$check'" ;;
esac
