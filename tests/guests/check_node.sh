#!/usr/bin/env bash
# JavaScript's frames, as an ordinary user. Usage: [NODE=PATH] check_node.sh CHECK BUILD
set -euo pipefail
# shellcheck source=tests/guests/lib.sh
source "$(dirname "$0")/lib.sh"
declare -a node=("${NODE:-node}")
cp "$here/work.js" .
need "${as_user[@]}" "${node[@]}" --version
# This version's middle tier does not note what it has inlined.
[[ $("${node[@]}" --version) != v24.* ]] || node+=(--no-maglev-inlining)

chain() { printf ';%s \\(work.js\\)' "$@"; }

case $check in
  split)
    record -- "${node[@]}" work.js shares 1.5 >truth
    expect_split
    ./tickwalk report out.pb.gz -o out.html
    grep -q '"sixty (work.js)",[0-9]*,6,' out.html || fail "the page does not know the language"
    record -- "${node[@]}" --no-opt --no-sparkplug --max-lazy work.js shares 1.5 >truth
    expect_split
    record -- "${node[@]}" --no-opt --no-sparkplug --interpreted-frames-native-stack work.js shares 1.5 >truth
    expect_split
    expect_time 'work.js.*\[regular expression\]' 0 0
    ;;
  running)
    record_running "${node[@]}" work.js running 2 >truth
    expect_split
    ;;
  mixed)
    record -- "${node[@]}" work.js mixed
    for stack in "$(chain mixed compress);.*\(node:zlib\);.*deflate" "$(chain sortInBuiltin);sort \(built-in\).*$(chain compare)" \
      "$(chain mixed consume);.*$(chain produce burn)" "$(chain afterAwait burn)" "$(chain mixed 𠮷 burn)" \
      "$(chain mixed match);.*\[regular expression\]" "$(chain mixed recurse recurse)" "$(chain inWorker burn)" "$(chain inChild burn)"; do
      expect_time "^[^[].*$stack" 15 5000
    done
    grep -E ';recurse .*;burn ' out.folded | awk -F ';recurse ' 'NF != 102 { exit 1 }' || fail "the depth of a recursion"
    expect_whole
    ./tickwalk report out.pb.gz --hide-runtime -o out.folded
    expect_time "Module._compile \(node:internal/modules/cjs/loader\);<anonymous:1> \(work.js\)$(chain mixed 𠮷)" 15 5000
    ;;
  lines)
    record -- "${node[@]}" work.js lines >truth
    ./tickwalk report out.pb.gz --focus '^lines' --lines '^lines' >found
    grep -Eq "^ +[89][0-9]\.[0-9]% .*/work.js:$(<truth) |100.0% .*/work.js:$(<truth) " found || { cat found && fail "the hot line"; }
    ;;
  waits)
    record --clock wall -- "${node[@]}" work.js sleeps
    expect_time "^_start.*$(chain sleeps);.*(pthread_cond_|syscall)" 550 800
    ;;
  churn)
    record_churn "${node[@]}" work.js
    expect_whole
    expect_right_names churnOnce
    attach_to_churn "${node[@]}" work.js
    expect_right_names churnOnce
    ;;
  moved_code)
    # Each collection moves the code of `outer`, which has inlined `middle`, while it is on the stack.
    cat >moved.js <<'END'
function inner() { gc(); }
function middle(collects) { if (collects) inner(); }
function outer(collects) { middle(collects); }
%PrepareFunctionForOptimization(middle);
%PrepareFunctionForOptimization(outer);
%NeverOptimizeFunction(inner);
outer(true);
outer(false);
%OptimizeFunctionOnNextCall(outer);
outer(false);
for (let i = 0; i < 100; ++i) outer(true);
END
    record --rate 4000 -- "${node[@]}" --allow-natives-syntax --expose-gc --stress-compaction --compact-on-every-full-gc moved.js
    expect_time ';outer \(moved.js\);middle \(moved.js\);inner ' 200 1000000
    expect_time ';outer \(moved.js\);inner ' 0 0
    expect_whole
    ;;
  real_program)
    # TypeScript's compiler, which also checks its own declarations of the language.
    need cp -r "$here/../../build/node/node_modules/typescript" .
    echo 'export const answer: number = 42;' >a.ts
    program=("$PWD/typescript/lib/tsc.js" --noEmit --listFiles --lib "es2022,dom" "$PWD/a.ts")
    expect_usual "${node[@]}" "${program[@]}"
    expect_whole
    record -- "${node[@]}" --cpu-prof --cpu-prof-name own.cpuprofile "${program[@]}" >/dev/null
    python3 "$here/compare_with_own_profiler.py" out.folded own.cpuprofile
    ;;
  *) fail "no check '$check'" ;;
esac
