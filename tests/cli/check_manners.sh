#!/usr/bin/env bash
# The first screen, names, `top` and the command's manners. Usage: check_manners.sh CHECK BUILD
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "$2")
readonly check=$1 build here
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
export PATH=$build:$build/tests/record:$PATH LANG=C.UTF-8

# Usage: expect_first PATTERN. The first row of the first table in `output`, which fits a screen.
expect_first() {
  (($(wc -l <output) <= 30)) || { cat output && fail "the summary is too long"; }
  grep -m1 -A1 '^ *self  *total' output | tail -1 | grep -E "$1" || { cat output && fail "it does not lead with $1"; }
}

terminal() { tmux -S "$PWD/socket" "$@"; }
shows() { terminal capture-pane -p >screen && grep -Eq "$1" screen; }
lacks() { ! shows "$1"; }
open_terminal() {
  need tmux -V
  terminal new-session -d -x 100 -y 24 "timeout 100 $1"
}

case $check in
  first_screen)
    expect . tickwalk record --clock wall -- locks convoy
    expect_first 'QuickUpdate  waits for table_lock, mostly held by '
    grep -q 'a thread that only waited' output
    expect QuickUpdate tickwalk report tickwalk.pb.gz
    ! grep -E 'clone3|start_thread|__invoke|futex_wait' output || fail "plumbing is shown"
    expect 'start_thread' tickwalk report tickwalk.pb.gz --plumbing
    expect '\+ Spin$' tickwalk report tickwalk.pb.gz --callers Spin
    sed -n '/^Callers/,$p' output | tr -d '\n' | grep -Eq 'Spin.*Compute.*SlowUpdate'

    printf 'import time, zlib\ndef pack():\n  while time.process_time() < 1: zlib.compress(bytes(range(256)) * 9000)\npack()' >pack.py
    expect . tickwalk record -- /usr/bin/python3 pack.py
    expect_first 'pack \(pack.py\)  [0-9]+% of it in deflate'
    ! grep -E 'EvalFrame|python3.*symbol' output || fail "the interpreter is shown"

    expect . tickwalk record --clock wall -- sh -c 'head -c 20M /dev/urandom | gzip >/dev/null'
    grep -Eq 'of head: waits for pipe.*mostly held by main of gzip' output || { cat output && fail "the pipeline's holder"; }
    expect '\+ \[program gzip\]' tickwalk report tickwalk.pb.gz
    expect '  gzip$' tickwalk report tickwalk.pb.gz --group-by program
    expect 'clock wall. shows where it waited' tickwalk record -- sleep 0.3
    ;;
  chores)
    need java -version
    echo 'class Litter { static Object[] kept = new Object[1 << 20]; public static void main(String[] a) { for (int i = 0; i < 2e7; ++i) kept[i % kept.length] = new int[4]; } }' >Litter.java
    expect "\[Java's collector\]" tickwalk record -- java -XX:+UseG1GC Litter.java
    tickwalk report tickwalk.pb.gz --json | jq -e '.runtimes[0] | .collector > 0.05 and .compiler > 0.05'
    ;;
  names)
    echo '#include <map>
      #include <regex>
      int main() { return std::regex_match("a", std::regex("a")) + std::map<int, std::string>{{1, ""}}.size(); }' >large.cc
    tickwalk record -q -o large.pb.gz -- clang++ -O1 -c large.cc 2>/dev/null
    python3 "$here/paste_names.py" large.pb.gz
    printf 'main;Fill(SmallVector<int>&) 98\nmain;SmallVector<int>::grow(int) 1\nmain;Fill(long) 1\n' >small.folded
    for pair in SmallVector=1 Fill=99 '^Fill\(long=1' 'Fill(long)=1' long=1 'SmallVector<int>::grow=1'; do
      expect "^${pair##*=}$" sh -c "tickwalk report small.folded --json --focus '${pair%=*}' | jq '.total | round'"
    done
    ;;
  words)
    expect_failure 2 "Did you mean 'record'" tickwalk recrod
    expect_failure 2 "Did you mean '--duration'" tickwalk record --duratoin 2 -- true
    expect_failure 2 'unit not recognized' tickwalk record --duration 2x -- true
    guest burns 3000 &
    first=$!
    guest burns 3000 &
    expect ' in 0\.[3-5][0-9]* s' tickwalk record -p $first,$! --duration 300ms --keep-times
    tickwalk report tickwalk.pb.gz --json --group-by process --from 50ms --to 1m | jq -e '[.groups[] | select(.total > 0.02)] | length >= 2'
    [[ $(tickwalk dump -p $first,$! --json | wc -l) == 2 ]]
    kill $first $!
    need man --version
    expect '--callers REGEX' man --warnings -l "$build/tickwalk.1"
    ! grep warning: output || fail "the manual page is not well formed"
    ;;
  completions)
    for shell in "bash --rcfile $here/../../src/cli/completion.bash" zsh; do
      need "${shell%% *}" --version
      cp "$here/../../src/cli/completion.zsh" _tickwalk
      echo "fpath+=$PWD; autoload compinit; compinit -u -D" >.zshrc
      echo 'skip_global_compinit=1' >.zshenv
      open_terminal "env ZDOTDIR=$PWD $shell -i"
      await shows '[#$%] *$'
      terminal send-keys 'tickwalk rec' Tab '--clo' Tab 'w' Tab
      await shows 'tickwalk record --clock wall'
      terminal kill-server
      await sh -c '! tmux -S socket list-sessions'
    done
    ;;
  top)
    guest burns 60000 &
    readonly target=$!
    expect '%  \S*Compute' tickwalk top -p $target --duration 700ms
    ! grep -q $'\e' output || fail "a pipe got escapes"
    open_terminal 'bash --norc -i'
    terminal send-keys "stty -g >before; tickwalk top -p $target" Enter
    await shows '%  \S*Compute'
    shows 'guest \([0-9]+\)  mostly in \S*Compute'
    terminal send-keys a s
    await shows '\*total  function'
    terminal send-keys / mai BSpace in Enter
    await shows 'filter \(main\)'
    shows '%  main ' && lacks '%  \S*Compute'
    terminal send-keys Escape
    await shows '%  \S*Compute'
    terminal send-keys p w
    await shows 'Saved the last'
    expect Compute tickwalk report tickwalk.pb.gz
    terminal send-keys x
    terminal resize-window -x 50 -y 8
    await sh -c 'tmux -S socket capture-pane -p | tail -1 | grep -q ^PAUSED'
    terminal resize-window -x 100 -y 24
    for ending in q C-c "C-\\"; do
      terminal send-keys "$ending"
      await lacks 'q quit'
      terminal send-keys "clear; stty -g | cmp - before && tickwalk top --clock wall -p $target" Enter
      await shows 'Compute  runs'
    done
    kill $target
    await lacks 'q quit'
    # A program's output is kept until the table has gone, and its status is the command's.
    terminal send-keys "clear; tickwalk top -- sh -c 'echo said\$((6 * 7)); exec guest burns 60000'; echo status \$?; stty -g | cmp - before && echo restored\$?" Enter
    await shows '%  \S*Compute'
    lacks said42
    terminal send-keys q
    await shows restored0
    shows 'status 143' && shows said42
    terminal kill-server
    ;;
  *) fail "no check '$check'" ;;
esac
