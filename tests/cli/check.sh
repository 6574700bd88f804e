#!/usr/bin/env bash
# The command, and other tools' view of its files. Usage: check.sh CHECK BUILD
set -euo pipefail
readonly check=$1 build=$2
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
export PATH=$build:$PATH

total_of() { tickwalk report "$1" -o total.folded && awk '{ sum += $NF } END { print sum }' total.folded; }

case $check in
  report)
    printf 'main;parse;lex 60\nmain;emit 40\n' >old.folded
    printf 'main;parse;lex 20\nmain;emit 45\n' >new.folded
    expect '60.0% +60.0% +60  lex' tickwalk report old.folded
    expect '100.0% +100.0% +60  lex' tickwalk report old.folded --focus '^pa'
    expect '100.0% +100.0% +40  emit' tickwalk report old.folded --ignore 'lex|other'
    expect '20 +60 +-40 +-40  lex' tickwalk report new.folded --base old.folded
    expect_failure 1 'not a regular expression' tickwalk report old.folded --focus '('
    expect_failure 1 "cannot read 'missing': No such file" tickwalk report missing
    expect_failure 1 'unknown extension' tickwalk report old.folded -o out.svg
    expect_failure 1 'only .txt and .html' tickwalk report new.folded --base old.folded -o out.folded
    expect '^tickwalk [0-9]' tickwalk --version
    expect 'Examples:' tickwalk report --help
    expect 'Reading old.folded' script -qec 'tickwalk report old.folded' /dev/null
    expect "no function matches --focus 'Typo'" tickwalk report old.folded --focus Typo
    expect "no function matches --ignore 'Typo'" tickwalk report old.folded --ignore Typo
    printf 'main;a 3 5\nmain;b 1 0\n' >two.folded
    expect 'difffolded.pl.*--base' tickwalk report two.folded -o out.pb.gz
    (ulimit -f 1 && expect_failure 1 'File too large' tickwalk report old.folded -o out.html)
    "$build/examples/tiny_vm" vm.pb.gz >vm.txt
    tickwalk report vm.pb.gz | diff - vm.txt
    expect '%  program.tiny:23  in frameless' tickwalk report vm.pb.gz --lines '^frameless$'
    ;;
  perf_script)
    need perf record -e cpu-clock -o probe.data -- true
    cc -g -fno-omit-frame-pointer "$here/steps.c" -o 'two words'
    for stacks in -g --sample-cpu; do
      perf record -q -o perf.data -e cpu-clock -F 1000 $stacks -- './two words' 300
      # perf's own count of what it sampled.
      total=$(perf script -i perf.data -F period | awk '{ sum += $1 } END { printf "%.0f", sum / 1e6 }')
      for options in '' --header '-F +pid' '-F +srcline'; do
        # shellcheck disable=SC2086
        perf script -i perf.data $options >perf.txt 2>/dev/null
        [[ $(tickwalk report perf.txt --json --thread '^two words$' | jq '.total * 1000 | round') == "$total" ]] ||
          fail "the total differs with '$stacks' and '$options'"
        expect ' Step' tickwalk report perf.txt --full
      done
    done
    expect_failure 1 'perf script -i FILE' tickwalk report perf.data
    ;;
  selects)
    cc -g "$here/steps.c" -o steps
    tickwalk record -q --keep-times --keep-arguments -- sh -c './steps 300 first; ./steps 100 second' 2>/dev/null
    # Expects between LOW and HIGH milliseconds to be kept.
    expect_kept() {
      local -ri low=$1 high=$2 kept=$(tickwalk report tickwalk.pb.gz --json "${@:3}" | jq '.total * 1000 | round')
      ((kept >= low && kept <= high)) || fail "$kept ms are kept by ${*:3}"
    }
    expect_kept 240 360 --process first
    expect_kept 320 480 --thread '^steps$' --state running
    expect_kept 0 0 --from 100
    expect_kept 1 230 --to 0.2
    expect '^ +[67][0-9.]+% .* ./steps 300 first \([0-9]+\)' tickwalk report tickwalk.pb.gz --group-by process
    expect '%.*/steps.c$' tickwalk report tickwalk.pb.gz --group-by file
    expect '%.*/steps$' tickwalk report tickwalk.pb.gz --group-by module
    expect "no sample has the --label 'a=b'" tickwalk report tickwalk.pb.gz --label a=b
    expect '100.0% .* \[no label:route\]' tickwalk report tickwalk.pb.gz --group-by label:route
    for by in thread process state vm_state module file label:none; do
      tickwalk report tickwalk.pb.gz --json --group-by $by | jq -e '([.groups[].total] | add) / .total - 1 | fabs < 1e-6' >/dev/null ||
        fail "the groups by $by do not add up"
    done
    tickwalk record -q --clock wall -o wall.pb.gz -- ./steps 20 2>/dev/null
    expect_failure 1 'different kinds cannot be compared.*wall.*cpu' tickwalk report wall.pb.gz --base tickwalk.pb.gz
    # A matcher that backtracks never ends on the first name, and one that recurses overflows on the second.
    { printf 'a::%.0s' {1..200} && echo 'b 1' && printf 'x%.0s' {1..200000} && echo 'run 1'; } >names.folded
    for option in --focus --ignore --thread --process --lines; do
      timeout 10 tickwalk report names.folded $option '(.*::)*run' >/dev/null 2>&1 || fail "$option did not end well"
    done
    [[ $(tickwalk report names.folded --json --focus '(.*::)*run$' | jq .total) == 1 ]]
    for pair in 'a(?=b):lookahead' '(?!b):lookahead' '(?<=a)b:lookbehind' '(a)\1:a backreference'; do
      expect_failure 1 "uses ${pair#*:}, at " tickwalk report names.folded --focus "${pair%%:*}"
    done
    expect_failure 1 'not a regular expression: missing \)' tickwalk report names.folded --focus '(a'
    expect_failure 1 'not KEY=VALUE' tickwalk report tickwalk.pb.gz --label a
    expect_failure 1 "cannot group by 'colour'" tickwalk report tickwalk.pb.gz --group-by colour
    tickwalk record -q -- "$build/tests/record/linked" 2>/dev/null
    expect_kept 150 250 --label route=/a --focus '^inner_script$'
    expect 'inner.js:7  in inner_script' tickwalk report tickwalk.pb.gz --lines inner_script
    expect '%.*guest$' tickwalk report tickwalk.pb.gz --group-by vm_state
    expect_failure 1 'Record with --keep-times' tickwalk report tickwalk.pb.gz --from 1
    tickwalk record -q -- "$build/examples/tiny_vm" >/dev/null 2>&1
    expect 'program.tiny:23  in frameless' tickwalk report tickwalk.pb.gz --lines '^frameless$'
    tickwalk record -q -- c++ -std=c++20 -O2 -I"$here/../../include" -c "$here/named_twice.cc" 2>/dev/null
    (($(tickwalk report tickwalk.pb.gz | wc -l) <= 120 && $(tickwalk report tickwalk.pb.gz --full | wc -l) > 300))
    ;;
  merges)
    need go version
    for run in 1 2 3; do "$build/examples/own_handler" $run.pb.gz >/dev/null; done
    tickwalk report ./?.pb.gz --json | jq -r '.functions[] | "\(.self * 1e9 | round) \(.total * 1e9 | round) \(.name)"' | sort >ours
    go tool pprof -top -unit=ns -nodefraction=0 -symbolize=none ./?.pb.gz |
      sed -En 's/ \((partial-)?inline\)$//; s/^ *([0-9]+)(ns)? +[^ ]+% +[^ ]+% +([0-9]+)ns +[^ ]+% +/\1 \3 /p' | sort >theirs
    (($(wc -l <ours) > 5))
    diff ours theirs
    tickwalk record -q --clock wall -o wall.pb.gz -- sleep 0.1
    expect_failure 1 "at 'wall.pb.gz'.*different kinds.*cpu.*wall" tickwalk report 1.pb.gz wall.pb.gz
    ;;
  gate)
    cc "$here/steps.c" -o steps
    for ((pair = 0; pair < ${PAIRS:-2}; ++pair)); do
      for run in base:400 equal:400 slower:500; do tickwalk record -q -o "${run%:*}.pb.gz" -- ./steps "${run#*:}" 2>/dev/null; done
      expect 'Total:' tickwalk report equal.pb.gz --base base.pb.gz --fail-above 10
      expect_failure 3 'the total grew by' tickwalk report slower.pb.gz --base base.pb.gz --fail-above 10
    done
    expect 'Total:' tickwalk report slower.pb.gz --base base.pb.gz --fail-above 10 --scale
    expect_failure 1 'nothing to compare' tickwalk report equal.pb.gz --base base.pb.gz --fail-above 10 --focus Typo
    printf 'a 1000\nb 100\n' >old.folded
    printf 'a 1010\nb 200\n' >new.folded
    expect 'a  \(within noise\)' tickwalk report new.folded --base old.folded
    grep -q ' b$' output
    expect '"name":"b".*"within_noise":false' tickwalk report new.folded --base old.folded --json
    ;;
  listings)
    sed 's/$/\r/' "$here/steps.c" >steps.c
    cc -g steps.c -o steps
    tickwalk record -q -- ./steps 300 2>/dev/null
    expect '^ +([89][0-9]|100)\.[0-9]% .* 6 +for .*The hot line.$' tickwalk report tickwalk.pb.gz --annotate '^Step$'
    tickwalk report tickwalk.pb.gz --annotate '^Step$' >with_crlf
    tr '\n' '\r' <"$here/steps.c" >steps.c
    tickwalk report tickwalk.pb.gz --annotate '^Step$' | diff - with_crlf
    expect '[0-9]% .* call ' tickwalk report tickwalk.pb.gz --disassemble '^(main|Step)$'
    tickwalk report tickwalk.pb.gz --disassemble '^Step$' | sed 1,2d | cut -c17- | awk '{ print $1 }' >ours
    objdump --disassemble=Step --no-show-raw-insn steps | awk -F: '/^ +[0-9a-f]+:/ { gsub(/ /, "", $1); print $1 }' | diff - ours
    rm steps steps.c
    expect 'source cannot be read' tickwalk report tickwalk.pb.gz --annotate '^Step$'
    expect 'cannot be shown.*--symbols' tickwalk report tickwalk.pb.gz --disassemble '^Step$'
    ;;
  server)
    need go version
    python3 "$here/load.py" "$build" 10 30
    ;;
  symbols_later)
    mkdir debug wrong
    cp "$build/tests/named_twice" app
    ./app named.pb.gz bare.pb.gz
    objcopy --only-keep-debug app debug/any-name
    strip app
    cp "$build/examples/own_handler" wrong/app
    tickwalk report named.pb.gz -o named.folded
    grep -q ';main;.*Spin' named.folded
    tickwalk report bare.pb.gz --symbols wrong -o wrong.folded
    if grep Spin wrong.folded; then exit 1; fi
    rm app
    expect '^Warning: app: no file has the build id.*--symbols' tickwalk report bare.pb.gz --symbols wrong
    (($(grep -c 'no file has' output) == 1))
    # Names that stood in for the true ones give way to them later.
    tickwalk report bare.pb.gz -o stand_ins.pb.gz
    tickwalk report stand_ins.pb.gz --symbols debug -o renamed.folded
    diff named.folded renamed.folded
    tickwalk report bare.pb.gz --symbols debug -o later.folded
    diff named.folded later.folded
    diff <(tickwalk report named.pb.gz --lines .) <(tickwalk report bare.pb.gz --symbols debug --lines .)
    ;;
  debuginfod)
    cp "$build/tests/named_twice" app
    id=$(readelf -n app | awk '/Build ID/ { print $3 }')
    mkdir -p "served/buildid/$id"
    objcopy --only-keep-debug app "served/buildid/$id/debuginfo"
    strip app
    touch requests
    python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >requests 2>&1 &
    for _ in {1..100}; do [[ $(<requests) =~ port\ ([0-9]+) ]] && break; sleep 0.1; done
    export DEBUGINFOD_URLS=http://127.0.0.1:${BASH_REMATCH[1]} DEBUGINFOD_CACHE_PATH=$scratch/cache no_proxy=127.0.0.1
    ./app unasked.folded bare.pb.gz
    if grep GET requests || grep Spin unasked.folded; then fail "the library fetched without being asked"; fi
    expect Spin tickwalk report bare.pb.gz
    rm -r cache
    ./app asked.folded bare.pb.gz fetch
    grep -q Spin asked.folded
    rm -r cache
    tickwalk record -q -o recorded.folded -- ./app unasked.folded bare.pb.gz
    grep -q Spin recorded.folded
    ;;
  address_limit)
    "$build/examples/self_profile" real.pb.gz >/dev/null
    for format in html cpuprofile speedscope.json pb.gz folded txt; do
      tickwalk report real.pb.gz -o whole.$format 2>/dev/null
      declare -i refusals=0 kib=2048 status=1
      # It starts where the loader has just enough room.
      until ((kib > 1000000)) || (ulimit -v $kib && tickwalk --version) &>/dev/null; do kib+=256; done 2>/dev/null
      for (( ; status != 0 && kib < 1000000; kib += 128 + kib / 50)); do
        status=0
        (ulimit -v $kib && tickwalk report real.pb.gz -o limited.$format) 2>errors || status=$?
        ((status == 0)) || { ((status == 1)) && grep -q memory errors; } || { cat errors && fail "status $status at $kib KiB"; }
        refusals+=status
      done
      cmp whole.$format limited.$format
      ((refusals > 0)) || fail "no limit was low enough for $format"
    done
    ;;
  hostile_sizes)
    python3 "$here/hostile_profiles.py"
    for file in hostile/*; do
      # A second of CPU time, which a busy machine does not change.
      (ulimit -v 400000 -t 1 && expect_failure 1 'than the limit' tickwalk report "$file" -o out.folded)
    done
    ;;
  many_stacks)
    awk 'BEGIN { srand(1); for (i = 0; i < 150000; i++) { line = "main;" (i % 4 ? "often" : "seldom")
      for (depth = 2; depth < 31; depth++) line = line ";f" int(rand() * 5000)
      print line, 1 } }' >many.folded
    (ulimit -v 700000 && tickwalk report many.folded -o many.txt -o many.html -o many.cpuprofile -o many.speedscope.json)
    grep -Eq '75.0% +0.0% +\+ often' many.txt
    for file in many.html many.cpuprofile; do grep -Eq 'Only [0-9]+ of 150000 stacks are shown' $file; done
    ;;
  go_pprof)
    need go version
    export GOCACHE=$scratch/cache GOFLAGS=-mod=mod GOPROXY=off
    "$build/examples/profile_from_c" ours.pb.gz
    expect qsort go tool pprof -top -unit=ns ours.pb.gz
    # The folded total is in whole periods, of 500 microseconds.
    [[ $(<output) =~ of\ ([0-9]+)ns\ total ]]
    (((BASH_REMATCH[1] + 250000) / 500000 == $(total_of ours.pb.gz)))
    expect '/large' go tool pprof -tags ours.pb.gz
    go run "$here/burn.go" >go.pb.gz
    expect "of $(($(total_of go.pb.gz) * 10))ms total" go tool pprof -top -unit=ms go.pb.gz
    expect 'main.burn' tickwalk report go.pb.gz
    for kind in heap:'[0-9]+ bytes of inuse_space' mutex:'0.[0-9]{3} s of delay'; do
      go run "$here/burn.go" "${kind%:*}" >theirs.pb.gz
      expect "^${kind#*:}. Source: another tool$" tickwalk report theirs.pb.gz
      if grep -E 'Hz|CPU' output; then exit 1; fi
      tickwalk report theirs.pb.gz -o converted.pb.gz
      for file in theirs converted; do go tool pprof -top $file.pb.gz 2>&1 | grep -E '^Type|total' >$file.txt; done
      diff theirs.txt converted.txt
    done
    printf 'main;a 0.3\nmain;b 0.1\n' >fractions.folded
    tickwalk report fractions.folded -o fractions.pb.gz
    expect '75.00% +a$' go tool pprof -top fractions.pb.gz
    # pprof merges the comments of two files, and the figures must follow the samples.
    tickwalk record -q --max-frames 2 -o cut.pb.gz -- "$build/tests/record/guest" burns 300
    tickwalk record -q -o whole.pb.gz -- "$build/tests/record/guest" burns 300
    go tool pprof -proto cut.pb.gz whole.pb.gz >merged.pb.gz
    expect 'truncated [3-6][0-9]\.' tickwalk report merged.pb.gz
    ;;
  values)
    need go version
    export GOCACHE=$scratch/cache GOFLAGS=-mod=mod GOPROXY=off
    go build -o burn "$here/burn.go"
    # The total of one value, in its smallest unit, as pprof and as tickwalk see it.
    theirs() { go tool pprof -raw "$1" | awk -v name="$2" '/^Samples:/ { getline; for (i = 1; i <= NF; ++i) if (index($i, name "/") == 1) column = i }
                                                            /^Locations/ { exit } /^[ 0-9]+:/ { sum += $column } END { printf "%.0f", sum }'; }
    ours() { tickwalk report --json "$@" | jq '.total * (if .unit == "seconds" then 1e9 else 1 end) | round'; }
    for kind in heap:{alloc,inuse}_{objects,space} {mutex,block}:{contentions,delay}; do
      value=${kind#*:}
      ./burn "${kind%:*}" >go.pb.gz
      total=$(theirs go.pb.gz "$value")
      ((total > 0 && $(ours go.pb.gz --value "$value") == total)) || fail "$kind is not $total"
      (($(ours go.pb.gz go.pb.gz --value "$value") == 2 * total)) || fail "$kind does not merge"
      (($(ours go.pb.gz --value "$value" --focus '^main') + $(ours go.pb.gz --value "$value" --ignore '^main') == total))
      tickwalk report go.pb.gz -o copy.pb.gz
      (($(theirs copy.pb.gz "$value") == total)) || fail "a copy lost $kind"
      tickwalk report go.pb.gz --value "$value" --output=out.{pb.gz,html,txt,folded,speedscope.json,cpuprofile}
      (($(ours out.pb.gz) == total && $(jq '[.profiles[].endValue] | add' out.speedscope.json) == total))
      expect "Type: $value" go tool pprof -top out.pb.gz
      expect "of $value.*" tickwalk report go.pb.gz --value "$value" --base copy.pb.gz
    done
    expect_failure 1 "no value 'cpu'. Use one of: contentions, delay" tickwalk report go.pb.gz --value cpu
    ;;
  page_chromium | page_firefox)
    export NODE_PATH=$build/../node/node_modules
    need node -e "require('$here/browser.js').launch('${check#page_}').then(browser => browser.close())"
    printf 'main;parse;lex 60\nmain;emit;lex 10\nmain;emit 30\nmain;</script><script>hit=1</script>\x1b\xff 0.001\n' >small.folded
    tickwalk report small.folded -o small.html
    tickwalk report small.folded --base <(printf 'main;parse;lex 20\nmain;removed 50\n') -o diff.html
    awk 'BEGIN { print "main;wide 9000\nmain;free 50\nmain;_int_free 50\nmain;std::vector<std::pair<int, long> >::at(unsigned long) const 900"
                 for (i = 0; i < 2000; i++) print "main;narrow;leaf" i, 1; print "main;narrow;rare;malloc 1" }' >narrow.folded
    tickwalk report narrow.folded -o narrow.html
    printf '%s\n' 'main;llvm::PassManager<llvm::Function, int>::run(int);Fill(SmallVector<int>&) 89' 'main;Fill(long) 1' \
      'main;SmallVector<int>::grow(int) 1' '[unsampled in clang++] 8' "main;$(printf 'a%.0s' {1..60}) 1" | tickwalk report /dev/stdin -o names.html
    tickwalk record -q --clock wall -o wall.html -o wall.pb.gz -- "$build/tests/record/waits" each >/dev/null 2>&1
    tickwalk record -q --clock wall -o locks.html -o locks.pb.gz -- "$build/tests/record/locks" kinds 2>/dev/null
    tickwalk report locks.pb.gz --critical-path -o path.html 2>/dev/null
    tickwalk record -q --heap -o heap.html -- "$build/tests/record/allocations" creeps 2>/dev/null
    tickwalk record -q -o spans.html -o spans.pb.gz -- "$build/tests/record/spans" rare 600 >/dev/null 2>&1
    node "$here/page_test.js" "${check#page_}"
    ;;
  browser)
    export NODE_PATH=$build/../node/node_modules
    need chromium --version
    need node -e 'require("playwright-core")'
    "$build/examples/self_profile" real.pb.gz real.speedscope.json real.cpuprofile real.folded >/dev/null
    node "$here/speedscope_test.js" "$(total_of real.pb.gz)"
    node "$here/devtools_test.js" real.cpuprofile "$(total_of real.pb.gz)"
    readonly flame_graph=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
    need perl -c $flame_graph
    perl $flame_graph real.folded | tr -d , >real.svg
    grep -q "<title>all ($(total_of real.pb.gz) samples" real.svg
    ;;
  *) exit 2 ;;
esac
