#!/usr/bin/env bash
# Soaks the command: the wall clock with the heap, spans and pushing, and then `top`.
# Usage: check_command.sh BUILD SECONDS
set -euo pipefail
here=$(realpath "$(dirname "$0")")
readonly build=$1 seconds=$2 here
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
ln -s "$build/tickwalk" .

PYTHONPATH=$here/../push python3 -B -c '
import sys, time, ingest_server
server = ingest_server.IngestServer([503, 429])
print(server.url, flush=True)
while True:
    time.sleep(0.5)
    while server.taken:
        print(server.taken.pop().series()[0], file=sys.stderr, flush=True)' >url 2>pushed &
await test -s url
no_proxy=127.0.0.1 expect_no_growth ./tickwalk record -q --rate 10000 --clock wall --heap --every 2 -o part.pb.gz \
  --push "$(<url)" --tag service_name=soak -- "$build/tests/soak" "$seconds" bare |
  sed 's/ticks$/samples, most of them of waits/'
(($(grep -c soak pushed) >= seconds / 8)) || fail "only $(grep -c soak pushed) profiles were pushed"
[[ ! -e tickwalk-unsent ]] || fail "some profiles were not sent"

# It keeps the last minute, so it may grow for that long.
"$build/tests/soak" $((seconds + 60)) bare &
./tickwalk top --rate 10000 -p $! >table 2>errors &
readonly top=$!
sleep 60
watch_growth $top
grep -q Compute table || fail "top showed no function"
