# shellcheck shell=bash
# Shared by the test scripts. It moves to an empty folder that is removed at the end,
# when the script's background jobs are ended too.
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# Put before a command, it runs that as an ordinary user.
declare -a as_user=()
# shellcheck disable=SC2034
((EUID != 0)) || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Runs a command, expects this exit status, and looks for a pattern in all it prints.
expect_failure() {
  local -ri wanted=$1
  local -r pattern=$2
  local -i status=0
  shift 2
  "$@" >output 2>&1 || status=$?
  ((status == wanted)) || { cat output && fail "status $status, not $wanted, from $*"; }
  grep -Eq -- "$pattern" output || { cat output && fail "no '$pattern' from $*"; }
}

# The same for a command that succeeds.
expect() { expect_failure 0 "$@"; }

need() {
  "$@" >/dev/null 2>&1 && return
  echo "Skipped: '$*' fails; scripts/test installs what it needs"
  [[ -z ${CI:-} ]] && exit 77
  exit 1
}

# The sum of the counts on the lines of a folded file that match a pattern.
count() { PATTERN=$2 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }' "$1"; }

# A virtual machine's host can hold a CPU up for 100 ms at a time. That lengthens a wait, makes a thread's clock jump,
# or keeps the command from reading ticks. So a time may be out by as much as the kernel says was taken
# since the last allow_for_stolen_time. On a machine of its own that is nothing.
stolen_since_boot() { awk '$1 == "cpu" { printf "%.0f\n", $9 * 10 }' /proc/stat; }
allow_for_stolen_time() { stolen_before=$(stolen_since_boot); }
stolen_time() { if [[ -v stolen_before ]]; then echo $(($(stolen_since_boot) - stolen_before)); else echo 0; fi; }
allow_for_stolen_time

# Usage: is_between TIME LOW HIGH, in milliseconds. However much was stolen, half of LOW is needed, and a HIGH of zero holds.
is_between() {
  local -ri stolen=$(stolen_time) low=$2 high=$3
  (($1 >= low - (stolen < low / 2 ? stolen : low / 2) && $1 <= (high > 0 ? high + stolen : 0)))
}

# The lost time that stolen time does not explain.
count_lost() {
  local -ri excess=$(($(count out.folded '^\[lost') - $(stolen_time)))
  echo $((excess > 0 ? excess : 0))
}

# Expects between LOW and HIGH milliseconds in the stacks that match.
expect_time() {
  local -ri time=$(count "${4:-out.folded}" "$1")
  is_between $time "$2" "$3" || { head -c 3000 "${4:-out.folded}" && fail "$time ms in '$1', not $2 to $3"; }
}

# Waits until a command succeeds.
await() {
  for _ in {1..1500}; do
    "$@" && return
    sleep 0.02
  done
  fail "'$*' never held"
}

# Waits for a job that lasts at least half a minute, and fails if it does or if its memory grows.
watch_growth() {
  local -ri command=$1
  while grep -s RssAnon /proc/$command/status; do sleep 0.2; done >sizes
  wait $command || { cat errors && fail "the command failed"; }
  awk '{ size[NR] = $2 } END { for (i = 1; i <= NR; ++i) if (size[i] > peak[half = i > NR / 2]) peak[half] = size[i]
         printf "The command took up to %d MiB, and then up to %d\n", peak[0] / 1024, peak[1] / 1024
         exit NR < 100 || peak[1] > 1.2 * peak[0] + 8192 }' sizes || fail "it grew, or ended early"
}

# The same for a `tickwalk record` command that saves part.pb.gz with --every.
# Prints its count of ticks, and joins the parts in out.folded.
expect_no_growth() {
  "$@" 2>errors &
  watch_growth $!
  ./tickwalk report part.*.pb.gz --json -o out.folded 2>/dev/null | jq -r '"\(.samples) ticks"'
  rm part.*.pb.gz
}

# Reads the true times that `splits` printed, and a folded file in milliseconds.
# Prints the worst error among its functions, in percent.
worst_error() {
  awk -v stolen="$(stolen_time)" 'NR == FNR { truth[$1] = $2; next }
       { for (name in truth) if (index($0, name)) charged[name] += $NF }
       END { for (name in truth) { excess = charged[name] - truth[name]
                                   shortage = stolen < truth[name] / 2 ? stolen : truth[name] / 2
                                   excess = excess > stolen ? excess - stolen : excess < -shortage ? excess + shortage : 0
                                   error = 100 * excess / truth[name]
                                   if (error * error >= worst * worst) worst = error }
             printf "%+.1f\n", worst }' "$1" "$2"
}
