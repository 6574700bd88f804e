#!/usr/bin/env bash
# Feeds a recorded profile to `go build -pgo`, of Go 1.21 or later. Usage: check_go_pgo.sh BUILD GO
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tickwalk=$(realpath "$1")/tickwalk
readonly here tickwalk go=$2
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"

cp "$here/hot_call.go" .
"$go" build -gcflags=-m -ldflags=-s -o plain hot_call.go 2>without
if grep 'inlining call to scramble' without; then fail "it needs no profile"; fi
"$tickwalk" record -q -o default.pb.gz -- ./plain
expect 'inlining call to scramble' "$go" build -pgo=default.pb.gz -gcflags='-m -d=pgodebug=1' hot_call.go
grep -E 'hot-budget.*scramble' output
for name in scramble step main; do
  expect "main.$name .* s=$(grep -n "^func $name" hot_call.go | cut -d: -f1)\b" "$go" tool pprof -raw -symbolize=none default.pb.gz
done
