# shellcheck shell=bash
# Shared by the test scripts. It moves to an empty folder that is removed at the end.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Runs a command, whatever its status, and looks for a pattern in all it prints.
expect() {
  local -r pattern=$1
  shift
  "$@" >output 2>&1 || true
  grep -Eq -- "$pattern" output || { cat output && fail "no '$pattern' from $*"; }
}

need() {
  "$@" >/dev/null 2>&1 && return
  echo "Skipped: '$*' fails; scripts/test installs what it needs"
  [[ -z ${CI:-} ]] && exit 77
  exit 1
}

# The sum of the counts on the lines of a folded file that match a pattern.
count() { PATTERN=$2 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }' "$1"; }

# Reads the true times that `splits` printed, and a folded file in milliseconds.
# Prints the worst error among its functions, in percent.
worst_error() {
  awk 'NR == FNR { truth[$1] = $2; next }
       { for (name in truth) if (index($0, name)) charged[name] += $NF }
       END { for (name in truth) { error = 100 * (charged[name] / truth[name] - 1)
                                   if (error * error >= worst * worst) worst = error }
             printf "%+.1f\n", worst }' "$1" "$2"
}
