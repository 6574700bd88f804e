#!/bin/bash
# The virtual machine's first process. Each line of /tests is a name and a command.
export PATH=/usr/bin:/bin:/usr/sbin:/sbin EMULATED_MACHINE=1
busybox mount -t proc proc /proc
busybox mount -t devtmpfs dev /dev
mkdir /dev/pts /dev/shm
busybox mount -t devpts pts /dev/pts
ln -s /proc/self/fd /dev/fd
ln -s /proc/self/fd/0 /dev/stdin
echo 2 >/proc/sys/kernel/perf_event_paranoid
echo "$(uname -srm), with $(grep -ow paca /proc/cpuinfo | head -1)"

declare -i failures=0 count=0
run() {
  local -r name=$1
  local -i status=0
  shift
  count+=1
  SECONDS=0
  timeout 300 "$@" </dev/null >/tmp/output 2>&1 || status=$?
  case $status in
    0) echo "Passed $name (${SECONDS}s)" && grep -E '% exact|errors of|^[a-z_]+: [-+]|SKIPPED' /tmp/output ;;
    77) echo "Skipped $name" && cat /tmp/output ;;
    *) failures+=1 && echo "FAILED $name" && tail -40 /tmp/output ;;
  esac
}

while read -r name line; do
  read -ra command <<<"$line"
  if [[ $name != portable_tests ]]; then
    run "$name" "${command[@]}"
    continue
  fi
  # Each test has a process of its own, as under ctest.
  for test in $("${command[@]}" --gtest_list_tests | awk '/^[A-Z].*\./ { suite = $1 } /^ / { print suite $1 }'); do
    run "$test" "${command[@]}" --gtest_filter="$test"
  done
done </tests
echo "$failures of $count tests failed"
busybox poweroff -f
