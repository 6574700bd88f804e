#!/usr/bin/env bash
# Lua's, PHP's or Ruby's frames, as an ordinary user. Usage: check_interpreter.sh CHECK BUILD INTERPRETER [ITS OPTION]...
set -euo pipefail
# shellcheck source=tests/guests/lib.sh
source "$(dirname "$0")/lib.sh"
case ${3##*/} in
  lua*) kind=lua ;;
  php*) kind=php ;;
  *) kind=rb ;;
esac
readonly kind interpreter=("${@:3}") work=("${@:3}" "work.$kind")
cp "$here/work.$kind" .
need "${as_user[@]}" "${interpreter[@]}" -v

# A pattern for functions of the script that call each other, with any frames between.
chain() { printf ";%s(:[0-9]+)? \\\\(work.$kind\\\\)(;[^;]*)*" "$@"; }

# Samples in the interpreter have guest frames, unless the scheduler kept the reader from the thread.
expect_guest_frames() {
  local -ri all=$(count out.folded .) missing=$(count out.folded 'frames missing')
  local -ri bare=$(($(count out.folded '^[^(]*(lua_pcall|execute_ex|rb_vm_exec)[^(]*$') - missing))
  echo "Of $all periods, $bare have no guest frame, and $missing more could not be read"
  ((bare <= all / 100 && missing <= all / 5)) || { grep -v '(' out.folded | head -c 3000 && exit 1; }
}

once_each() { awk '{ line = $1; for (i = 2; i <= NF; i++) if ($i != $(i - 1)) line = line " " $i; print line }' | sort -u; }

case $check in
  split)
    record -- "${work[@]}" split 1.2 >truth
    expect_split
    expect_guest_frames
    ;;
  running)
    (await test -e ready && sleep 0.1 && "${as_user[@]}" tickwalk dump -p "$(<process)" >dumped) &
    rm -f go
    # shellcheck disable=SC2016
    "${as_user[@]}" sh -c 'echo $$ >process; exec "$@"' sh "${work[@]}" running 0.01 >/dev/null &
    await grep -Eqs "await_go(:[0-9]+)? \(work.$kind\)" dumped
    touch go
    wait
    rm ready go
    record_running "${work[@]}" running 1.5 >truth
    expect_split
    expect_guest_frames
    ;;
  backtraces)
    record --clock wall -- "${work[@]}" probes | once_each >truth
    need go version
    go tool pprof -traces -lines out.pb.gz | awk -v file="work.$kind" '
      /^-/ { if (lines) print substr(lines, 2); lines = ""; is_probe = 0 }
      is_probe && index($0, file) && match($0, /:[0-9]+$/) { lines = lines " " substr($0, RSTART + 1) }
      / probe(:[0-9]+)? \(/ { is_probe = 1 }' | once_each >found
    (($(wc -l <truth) >= 6)) || fail "the script printed no backtraces"
    diff truth found
    # The callback lies inside the native function that calls it, and that inside its caller.
    record -- "${work[@]}" callback 0.3
    expect_time "\(work.$kind\)(;[^;]*\((C|built-in)\))?;[^;(]*;[^;(]*(;[^;(]*)+;[^;]*\(work.$kind\)$(chain spin)" 250 700
    ;;
  heap)
    cp "$build/libtickwalk-heap.so" .
    "${as_user[@]}" ./tickwalk record -q --heap -o out.pb.gz -- "${work[@]}" allocates 2>/dev/null || true
    ./tickwalk report out.pb.gz --value inuse_space -o out.folded 2>/dev/null
    expect_time "$(chain keeps_lists)" 25000000 60000000
    ;;
  holders)
    for mode in record attach; do
      WALL=1 sample_in $mode 1000 "${work[@]}" contends
      expect_blamed keeps_the_lock 200 1500 --label lock=GVL
    done
    ;;
  churn)
    record_churn "${work[@]}"
    expect_whole
    expect_right_names churn_once
    attach_to_churn "${work[@]}"
    expect_right_names churn_once
    ;;
  *) fail "no check '$check'" ;;
esac
