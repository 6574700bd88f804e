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
    expect 'not a regular expression' tickwalk report old.folded --focus '('
    expect "cannot read 'missing': No such file" tickwalk report missing
    expect 'unknown extension' tickwalk report old.folded -o out.svg
    expect 'only .txt and .html' tickwalk report new.folded --base old.folded -o out.folded
    expect '^tickwalk [0-9]' tickwalk --version
    expect 'Examples:' tickwalk report --help
    expect 'Reading old.folded' script -qec 'tickwalk report old.folded' /dev/null
    if tickwalk report missing 2>/dev/null; then exit 1; fi
    "$build/examples/tiny_vm" vm.pb.gz >vm.txt
    tickwalk report vm.pb.gz | diff - vm.txt
    expect '%  program.tiny:23  in frameless' tickwalk report vm.pb.gz --lines '^frameless$'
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
    expect 'no file has the build id of .*/app' tickwalk report bare.pb.gz --symbols wrong
    tickwalk report bare.pb.gz --symbols debug -o later.folded
    diff named.folded later.folded
    diff <(tickwalk report named.pb.gz --lines .) <(tickwalk report bare.pb.gz --symbols debug --lines .)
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
    ;;
  browser)
    export NODE_PATH=$build/../node/node_modules
    need chromium --version
    need node -e 'require("playwright-core")'
    "$build/examples/self_profile" real.pb.gz real.speedscope.json real.cpuprofile >/dev/null
    printf 'main;parse;lex 60\nmain;emit;lex 10\nmain;emit 30\nmain;</script><script>hit=1</script>\x1b\xff 0.001\n' >small.folded
    tickwalk report small.folded -o small.html
    tickwalk report small.folded --base <(echo 'main;parse;lex 20') -o diff.html
    node "$here/browser_test.js" "$(total_of real.pb.gz)"
    ;;
  *) exit 2 ;;
esac
