# shellcheck shell=bash disable=SC2154
# Each way to profile a program, as an ordinary user. It needs lib.sh, and tickwalk on PATH.

# Usage: sample_in MODE RATE PROGRAM [ARGUMENT]...
# MODE is linked, record or attach, with -SOURCE for a source other than auto. `linked` runs
# PROGRAM_profiled. Leaves out.pb.gz, and out.folded in milliseconds. With WALL set, it uses the wall clock and keeps times.
sample_in() {
  local -r way=${1%-*} source=$([[ $1 == *-* ]] && echo "${1#*-}" || echo auto) rate=$2
  local -r record=("${as_user[@]}" tickwalk record --source "$source" --rate "$rate" ${WALL:+--clock wall --keep-times} -o out.pb.gz -o out.folded)
  shift 2
  rm -f out.* go errors
  allow_for_stolen_time
  case $way in
    linked) SOURCE=$source RATE=$rate "${as_user[@]}" "$1_profiled" "${@:2}" ;;
    record) "${record[@]}" -q -- "$@" 2>errors ;;
    attach)
      "${as_user[@]}" sh -c 'echo >ready; until [ -e go ]; do sleep 0.01; done; exec "$@"' sh "$@" &
      local -ri target=$!
      await test -e ready
      rm ready
      rm -f errors  # The last recording said that it was paused too.
      "${record[@]}" --paused -p $target >&2 2>errors &
      await grep -qs paused errors
      kill -USR1 $!
      touch go
      wait $! $target
      ;;
  esac
  awk -v rate="$rate" '{ $NF *= 1000 / rate; print }' out.folded >scaled
  mv -f scaled out.folded
}

# Other programs keep every CPU busy, until stop_load.
start_load() {
  load=()
  for _ in $(seq "$(nproc)"); do
    "${as_user[@]}" timeout 600 sh -c 'while :; do :; done' &
    load+=($!)
  done
}
stop_load() {
  kill "${load[@]}"
  wait "${load[@]}" || true
}
