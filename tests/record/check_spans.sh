#!/usr/bin/env bash
# Checks spans and tags on a real program. Usage: check_spans.sh CHECK BUILD
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
readonly check=$1 build=$2 here
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
PATH=$build:$build/tests/record:$PATH

# Expects the jq expression to be true of the report with these options.
holds() {
  local -r expression=$1
  shift
  tickwalk report --json "$@" >report.json
  jq -e --argjson stolen "$(stolen_time)" '
    def stolen: $stolen / 1000;
    def share($name): ([.functions[] | select(.name | contains($name)) | .total] | max // 0) / .total;
    def mostly($name): share($name) > ([0.9 - stolen / .total, 0.45] | max);'"$expression" report.json >/dev/null ||
    { tickwalk report "$@" && fail "not so for $*: $expression"; }
}
readonly slowest=(--span request --slowest 1)

case $check in
  rare_path)
    tickwalk record -q -o recorded.pb.gz -- spans rare 2000
    spans_profiled rare 2000
    tickwalk record -q --every 300ms -o part.pb.gz -- spans rare 2000
    for files in recorded.pb.gz out.pb.gz 'part.*.pb.gz'; do
      # shellcheck disable=SC2086
      set -- $files
      holds '.spans | map({(.name): .count}) | add == {request: 2000, lookup: 2000}' "$@"
      holds 'share("OutsideWork") == 0 and share("UsualWork") > 0.3 and share("RareWork") > 0.3' --span request "$@"
      holds 'share("UsualWork") == 0 and mostly("RareWork")' --span lookup "$@"
      holds 'mostly("RareWork") and .slowest.count == 20 and (.slowest.differences[0].functions | contains("RareWork"))
        and (.slowest.spans[0].trace_id | test("trace-.*")) and .spans[0].p999 > 10 * .spans[0].p50' "${slowest[@]}" "$@"
    done
    expect 'off the CPU.*--clock wall' tickwalk report recorded.pb.gz "${slowest[@]}"
    holds '.spans[0].count == 1000 and share("RareWork") == 0' recorded.pb.gz --span request --label route=/odd
    holds '.total == 0 or share("RareWork") == 0' recorded.pb.gz "${slowest[@]}" --ignore RareWork
    tickwalk report recorded.pb.gz --span request --slowest 1% -o slow.pb.gz -o slow.folded
    holds 'mostly("RareWork") and .spans[0].count == 20' slow.pb.gz
    expect_failure 1 "no span is named 'reqest'. Use one of: request, lookup" tickwalk report recorded.pb.gz --span reqest
    expect_failure 1 'needs --span with one of' tickwalk report recorded.pb.gz --slowest 1
    expect_failure 1 'has no spans.*ScopedSpan' tickwalk report slow.folded --span request
    need go version
    expect RareWork go tool pprof -top -tagfocus=span=lookup recorded.pb.gz
    ;;
  rare_lock)
    for times in --quiet --keep-times; do
      tickwalk record --clock wall $times -- spans lock 1000 2>/dev/null
      holds 'mostly("LookUp") and (.slowest.differences[0].doing | test("index_mutex.*held by .*RebuildIndex"))' tickwalk.pb.gz "${slowest[@]}"
      holds 'mostly("RebuildIndex") and .total > 0.25' tickwalk.pb.gz "${slowest[@]}" --value blocking
      holds '.total < 0.02 + stolen' tickwalk.pb.gz --span request --label route=/odd --value blocking
    done
    holds 'mostly("RebuildIndex")' tickwalk.pb.gz "${slowest[@]}" --value blocking --from 0.2
    ;;
  handed)
    tickwalk record -q -- spans handed 1000
    holds '.spans[0].count == 1000 and mostly("RareWork") and share("OutsideWork") == 0' tickwalk.pb.gz --slowest 1
    ;;
  flood)
    tickwalk record -q -- spans flood 400000
    holds '.spans[0] | .count == 400000 and .kept <= 4000 and .max > 0.3' tickwalk.pb.gz
    holds '.slowest.spans[0].trace_id == "the-slow-one"' tickwalk.pb.gz --slowest 0.01
    expect 'were kept, the slowest and a fair sample' tickwalk report tickwalk.pb.gz
    whole=$(tickwalk report --json --span request tickwalk.pb.gz | jq .total)
    holds ".slowest.is_estimated and .slowest.count == 400000 and (.total / $whole - 1 | fabs) < 0.2" tickwalk.pb.gz --slowest 100
    ;;
  heap)
    tickwalk record -q --heap -- spans heap 500
    holds '.total / 67108864 | . > 3.9 and . < 5.1' tickwalk.pb.gz "${slowest[@]}" --value alloc_space
    ;;
  tags)
    tickwalk record -q --tag zone=east --tag 'note=a "b", {c}' -o east.pb.gz -- spans rare 200
    tickwalk record -q --tag zone=west -o west.pb.gz -- spans rare 400
    expect '^Tags: note=a "b", \{c\} zone=east' tickwalk report east.pb.gz
    holds '.spans[0].count == 400' east.pb.gz west.pb.gz --label zone=west --span request
    holds '[.groups[].name] | sort == ["zone=east", "zone=west"]' east.pb.gz west.pb.gz --group-by label:zone
    expect_failure 1 "tag 'lock' has a key that tickwalk uses" tickwalk record --tag lock=a -- true
    expect_failure 1 "tag 'zone' needs a key and a value" tickwalk record --tag zone -- true
    ;;
  *) fail "no check named $check" ;;
esac
