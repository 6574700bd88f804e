#!/usr/bin/env bash
# Python's frames, as an ordinary user. Usage: [PYTHON=PATH] check_python.sh CHECK BUILD
set -euo pipefail
self=$(realpath "$0")
build=$(realpath "$2")
readonly check=$1 build here=${self%/*} python=${PYTHON:-/usr/bin/python3}
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true; rm -rf "$scratch"' EXIT
cp "$build"/{tickwalk,libtickwalk-agent.so} "$build/tests/guests/python_host" "$here/work.py" .
chmod 777 .
declare -a as_user=()
((EUID != 0)) || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
need "${as_user[@]}" "$python" -c 'import ctypes, zlib'

record() { "${as_user[@]}" ./tickwalk record -q -o out.folded -o out.pb.gz "$@" 2>errors || { cat errors && fail "record $*"; }; }

# A pattern for functions of work.py that call each other, with any native frames between.
chain() { printf ';%s \\(work.py\\)(;[^(;]*)*' "$@"; }

expect_whole() {
  local -ri all=$(count out.folded .) cut=$(count out.folded '^\[')
  echo "$cut of $all periods are in stacks that were cut short"
  ((all > 200 && cut <= all / 100 + 3)) || { grep '^\[' out.folded | head -c 3000 && exit 1; }
}

expect_split() {
  local name share
  local -ri all=$(count out.folded "$(chain split '(ten|thirty|sixty)')")
  [[ $(wc -l <truth) == 3 ]] || fail "the program printed no split"
  while read -r name share; do
    awk -v name="$name" -v truth="$share" -v all="$all" -v own="$(count out.folded "^_start;.*$(chain split "$name" spin)")" '
      BEGIN { share = 100 * own / all; printf "%s: %.1f%%, truly %.1f%%\n", name, share, truth
              exit (share - truth) ^ 2 > 9 }' || fail "the share of $name"
  done <truth
  expect_whole
}

case $check in
  split)
    record -- "$python" work.py split 1.5 >truth
    expect_split
    ./tickwalk report out.pb.gz --hide-runtime -o out.folded
    expect_time '<module> \(work.py\);split \(work.py\);sixty \(work.py\);spin \(work.py\)' 750 1100
    ./tickwalk report out.pb.gz -o out.html
    grep -q '"sixty (work.py)","",[0-9]*,3\]' out.html || fail "the page does not know the language"
    ;;
  running)
    "${as_user[@]}" "$python" work.py running 2 >truth &
    target=$!
    await test -e ready
    "${as_user[@]}" ./tickwalk record --paused -o out.folded -p $target 2>errors &
    await grep -qs paused errors
    kill -USR1 $!
    touch go
    wait $!
    expect_split
    record --outside --source perf -- "$python" work.py spin
    expect 'perf events do not stop' ./tickwalk report out.pb.gz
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
    expect '^done$' record --rate 10000 -- "$python" work.py churn "${CHURN_SECONDS:-4}"
    expect_whole
    # Each made function has the number of its file and of its caller.
    awk '{ delete seen; kinds = 0; line = $0
           while (match(line, /(caller|callee|made)_[0-9][0-9]/)) {
             kinds += !seen[substr(line, RSTART + RLENGTH - 2, 2)]++; line = substr(line, RSTART + RLENGTH) }
           if (kinds > 1 || (kinds && !/churn_once|^\[/)) { print; wrong += $NF } else if (/callee_/) right += $NF }
         END { print right + 0, "periods in made code,", wrong + 0, "with a wrong name"; exit wrong || right < 50 }' out.folded
    ;;
  real_program)
    # The standard library's tokenizer, as a command, on a large file of its own.
    program=(-m tokenize -e "$("$python" -c 'import _pydecimal; print(_pydecimal.__file__)')")
    mkdir -m 777 run
    "$python" "${program[@]}" >usual
    (cd run && "${as_user[@]}" ../tickwalk record -q --rate 5000 -o ../out.pb.gz -- "$python" "${program[@]}") | cmp usual -
    [[ -z $(ls -A run) ]] || fail "a file was left behind"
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
