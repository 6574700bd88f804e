#!/usr/bin/env bash
# What holds for all runtimes. Usage: check_runtimes.sh CHECK BUILD
set -euo pipefail
# shellcheck source=tests/guests/lib.sh
source "$(dirname "$0")/lib.sh"

case $check in
  loaded_late)
    cp "$build"/tests/guests/late_host{,_profiled} .
    for mode in record attach linked; do
      sample_in $mode 1000 late_host
      expect_time 'main;.*lua_callk.*;first:1 \(\[string\]\)' 50 10000
      expect_time 'main;.*;moon:1 \(\[string\]\);python \(C\);.*InPython;.*;snake \(<string>\)' 50 10000
    done
    ;;
  go_library)
    need go version
    printf '%s\n' 'package main' 'import "C"' 'var sink int' '//export Burn' 'func Burn() { for i := 0; i < 6e8; i++ { sink += i } }' 'func main() {}' >burn.go
    go build -buildmode=c-shared -o libburn.so burn.go
    echo 'void Burn(void); int main(void) { Burn(); }' | cc -x c - -x none ./libburn.so -o host
    record -- ./host
    expect_time '^_start;.*;main;.*crosscall2;.*;main.Burn' 50 10000
    expect_time '^\[truncated.*;main.Burn' 0 3
    ;;
  unread)
    # shellcheck disable=SC2016
    record -- perl -e '++$x while $x < 3e6'
    grep -E 'does not read Perl 5\.[0-9]+' errors
    record -- luajit -e 'local x = 0 for i = 1, 3e8 do x = x + i end'
    grep 'does not read LuaJIT 2.1.*perf map' errors
    ;;
  offsets)
    check_row() { "$here/../../scripts/guest-offsets" "$@"; }
    read -ra flags < <(php-config --includes)
    check_row php "${flags[@]}"
    read -ra flags < <(/usr/bin/python3-config --includes)
    check_row python "${flags[@]}"
    expect_failure 1 'lacks this row' check_row python "${flags[@]}" -DPy_TRACE_REFS -DPy_DEBUG
    # From 3.3 Ruby installs no header with its structures.
    header=$(compgen -G '/usr/include/*/ruby-*/rb_mjit_min_header*.h') || exit 0
    check_row ruby -I"$(compgen -G '/usr/include/ruby-*')" -include "$header"
    ;;
  *) fail "no check '$check'" ;;
esac
