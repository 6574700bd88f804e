# shellcheck shell=bash
# Shared by the checks of each runtime, which take the arguments CHECK and BUILD.
# They run as an ordinary user, and define `chain`: a pattern for functions that call each other.
here=$(realpath "$(dirname "$0")")
build=$(realpath "$2")
# shellcheck disable=SC2034
readonly check=$1 build here
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/modes.sh
source "$here/../support/modes.sh"
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
cp "$build"/{tickwalk,libtickwalk-agent.so} .
chmod 777 .
export PATH=$PWD:$PATH

record() {
  allow_for_stolen_time
  "${as_user[@]}" ./tickwalk record -q -o out.folded -o out.pb.gz "$@" 2>errors || { cat errors && fail "record $*"; }
}

# Records a program's churn at 10 kHz. With CHURN_SECONDS it lasts that long, and must not grow.
record_churn() {
  [[ -v CHURN_SECONDS ]] || { expect '^done$' record --rate 10000 -- "$@" churn 4 && return; }
  expect_no_growth "${as_user[@]}" ./tickwalk record -q --rate 10000 --every 2 -o part.pb.gz -- "$@" churn "$CHURN_SECONDS"
}

# Attaches to a program, which makes the file `ready` and then waits for the file `go`.
record_running() {
  "${as_user[@]}" "$@" &
  local -ri target=$!
  await test -e ready
  rm -f errors  # The last recording said that it was paused too.
  "${as_user[@]}" ./tickwalk record --paused -o out.folded -p $target >&2 2>errors &
  await grep -qs paused errors
  allow_for_stolen_time
  kill -USR1 $!
  touch go
  wait $!
}

expect_whole() {
  local -ri all=$(count out.folded .) cut=$(($(count out.folded '^\[(truncated|spoiled|no frames)') + $(count_lost)))
  echo "$cut of $all periods are in stacks that were cut short"
  ((all > 200 && cut <= all / 100 + 3)) || { grep '^\[' out.folded | head -c 3000 && exit 1; }
}

# The file `truth` has each function's share, in percent.
expect_split() {
  local name share
  local -ri all=$(count out.folded "$(chain split '(ten|thirty|sixty)')")
  [[ $(wc -l <truth) == 3 ]] || fail "the program printed no split"
  while read -r name share; do
    awk -v name="$name" -v truth="$share" -v all="$all" -v stolen="$(stolen_time)" \
      -v own="$(count out.folded "^[^[].*$(chain split "$name" spin)")" '
      BEGIN { share = 100 * own / all; printf "%s: %.1f%%, truly %.1f%%\n", name, share, truth
              exit own == 0 || (share - truth) ^ 2 > (3 + 100 * stolen / all) ^ 2 }' || fail "the share of $name"
  done <truth
  expect_whole
}

# Attaches to a program that prints the milliseconds of `steady` and of `napping`, which is often woken.
expect_share_of_naps() {
  local mode
  for mode in attach attach-ptrace; do
    sample_in $mode 1000 "$@" naps 2 >truth
    awk -v mode=$mode -v stolen="$(stolen_time)" -v steady="$(count out.folded "$(chain steady)")" \
      -v napping="$(count out.folded "$(chain napping)")" '
      { truth[$1] = $2 }
      END { share = 100 * napping / (steady + napping); true_share = 100 * truth["napping"] / (truth["steady"] + truth["napping"])
            printf "%s: %.1f%%, truly %.1f%%\n", mode, share, true_share
            bound = (mode == "attach" ? 3 : 10) + 100 * stolen / (steady + napping)
            exit (share - true_share) ^ 2 > bound ^ 2 }' truth || fail "the share of the code that naps"
  done
}

# Usage: expect_blamed FUNCTION LOW HIGH [REPORT'S OPTION]...
expect_blamed() {
  ./tickwalk report out.pb.gz --value blocking -o out.folded "${@:4}" 2>/dev/null
  expect_time "$(chain "$1")" "$2" "$3"
}

# Attaches to a program's churn, which must not get a wrong name from a thread that has run on.
attach_to_churn() {
  sample_in attach 1000 "$@" churn 1.5 >printed
  [[ $(<printed) == 'done' ]] || fail "it printed $(<printed)"
  grep -q 'Source: perf events' errors
}

# Each made function has the number of its file and of its caller. The argument is what calls them.
expect_right_names() {
  awk -v maker="$1" '
    { delete seen; kinds = 0; line = $0
      while (match(line, /(caller|callee|made)_[0-9][0-9]/)) {
        kinds += !seen[substr(line, RSTART + RLENGTH - 2, 2)]++; line = substr(line, RSTART + RLENGTH) }
      if (kinds > 1 || (kinds && !index($0, maker) && !/^\[/)) { print; wrong += $NF } else if (/callee_/) right += $NF }
    END { print right + 0, "periods in made code,", wrong + 0, "with a wrong name"; exit wrong || right < 50 }' out.folded
}

# Records a program, which must print what it does alone, and leave no file. `rate` may be set.
expect_usual() {
  mkdir -m 777 run
  "$@" >usual
  (cd run && "${as_user[@]}" ../tickwalk record -q --rate "${rate:-1000}" -o ../out.pb.gz -o ../out.folded -- "$@") | cmp usual -
  [[ -z $(ls -A run) ]] || fail "a file was left behind"
}
