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
    expect_time '^[^;]*\(work\.|\(work\..*\[unknown\]' 0 30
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
      is_probe && !is_around_rescue && index($0, file) && match($0, /:[0-9]+$/) { lines = lines " " substr($0, RSTART + 1) }
      { is_around_rescue = / rescue in / }
      /  probe(:[0-9]+)? \(/ { is_probe = 1 }' | once_each >found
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
  real_program)
    case $kind in
      lua)
        cp "$here/redis_script.lua" .
        port=$((20000 + $$ % 10000))
        record --rate 5000 -- redis-server --bind 127.0.0.1 --port $port --save '' >/dev/null &
        await redis-cli -p $port ping
        expect '^20000$' redis-cli -p $port --eval redis_script.lua , 20000
        redis-cli -p $port shutdown
        wait $!
        expect_time 'evalGenericCommand.*<main> \(user_script\);store:[0-9]+ \(user_script\);call \(C\).*;hsetCommand' 10 100000
        ;;
      php)
        need test -e /usr/share/php/Twig/autoload.php
        cp "$here/render.php" .
        rate=2000 expect_usual "${interpreter[@]}" "$PWD/render.php"
        for function in 'Twig\\Lexer::tokenize \(Lexer.php\)' 'Twig\\Parser::parse \(Parser.php\)' 'Twig\\Template::render \(Template.php\)'; do
          expect_time "\{main\} \(render.php\).*;$function" 20 100000
        done
        ;;
      rb)
        expect_usual "${interpreter[@]}" -W0 -rrdoc -e 'puts RDoc::Markdown.parse("# Title\n\nSome *text* with **weight**.\n\n" * 500).accept(RDoc::Markup::ToHtml.new(RDoc::Options.new))'
        expect_time 'parse \(markdown.rb\).*;_Block \(markdown.rb\).*;_Inline \(markdown.rb\)' 20 100000
        ;;
    esac
    expect_guest_frames
    ;;
  workers)
    # php-fpm forks them, and speaks FastCGI.
    need command -v cgi-fcgi
    printf '[global]\nerror_log=log\ndaemonize=no\npid=master\n[pool]\nlisten=socket\npm=static\npm.max_children=2\n' >fpm.conf
    record -- /usr/sbin/php-fpm* -p "$PWD" -y fpm.conf -d opcache.enable=1 &
    await test -S socket
    env -i SCRIPT_FILENAME="$PWD/work.php" REQUEST_METHOD=GET QUERY_STRING=seconds=1.2 cgi-fcgi -bind -connect socket | grep -E '^(ten|thirty|sixty) ' >truth
    kill "$(<master)"
    wait $!
    expect_split
    ;;
  *) fail "no check '$check'" ;;
esac
