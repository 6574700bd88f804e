#!/usr/bin/env bash
# Sampling the heap, as an ordinary user. Usage: check_heap.sh CHECK BUILD
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath "$2")
readonly check=$1 build here
export TMPDIR=/tmp  # Another user must be able to reach the scratch folder.
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"
cp "$build"/{tickwalk,libtickwalk-{agent,heap}.so} "$build"/tests/record/{allocations{,_profiled},steady} .
chmod 777 .
export PATH=$PWD:$PATH LD_LIBRARY_PATH=$PWD

record() { rm -f out.pb.gz && timeout 100 "${as_user[@]}" tickwalk record -q --heap -o out.pb.gz "$@"; }
total() { tickwalk report out.pb.gz --json --value "$@" 2>/dev/null | jq '.total | round'; }

# Usage: expect_total LOW HIGH VALUE [REPORT'S OPTION]...
expect_total() {
  local -ri amount=$(total "${@:3}")
  ((amount >= $1 && amount <= $2)) || { tickwalk report out.pb.gz | head -50 && fail "$amount for ${*:3}, not $1 to $2"; }
}

expect_truth() {
  local value
  for value in {alloc,inuse}_{space,objects} peak_space; do tickwalk report out.pb.gz --value "$value" -o "$value.folded" 2>/dev/null; done
  python3 "$here/check_heap_truth.py" truth "$1"
}

readonly mib=$((1 << 20))
case $check in
  each_allocator)
    for allocator in '' libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
      echo "${allocator:-glibc}"
      [[ -z $allocator ]] || need sh -c "! LD_PRELOAD=$allocator /bin/true 2>&1 | grep ."
      LD_PRELOAD=$allocator record --heap-interval 64K -- allocations known >truth 2>/dev/null
      expect_truth 65536
      # The allocator's own mappings are not the program's.
      expect_total 0 0 alloc_space --label block=mmap --ignore Maps
    done
    record -- allocations known 100000 >truth 2>/dev/null
    expect_truth 524288
    rm out.*
    HEAP=65536 "${as_user[@]}" allocations_profiled known >truth
    expect_truth 65536
    expect_total $((70 * 1000 * 1000)) $((90 * 1000 * 1000)) alloc_space --label pool=small --label block=arena
    ;;
  exact)
    record --heap-interval 1 -- allocations known 2000 >truth 2>/dev/null
    expect_truth 1
    # The first frame is the program's own.
    grep -q ';News 8192000$' alloc_space.folded || fail "$(grep News alloc_space.folded)"
    record --heap-interval 1 -- sh -c 'allocations forks 100; exec allocations forks 10' 2>/dev/null
    expect_total 110000 110000 inuse_space --focus Leaks
    expect_total 110000 110000 inuse_space --focus InChild
    # It allocates nothing, so any block would be tickwalk's own.
    record --heap-interval 1 -- /bin/true 2>/dev/null
    expect_total 0 0 alloc_space
    # A C program that opens a C++ library has no C++ runtime of its own.
    echo '#include <new>
      extern "C" int Try() { delete new int; try { return !new char[~0UL >> 2]; } catch (std::bad_alloc&) { return 7; } }' |
      c++ -shared -fPIC -x c++ - -o late.so
    expect '^7$' record --heap-interval 1 -- /usr/bin/python3 -c 'import ctypes; print(ctypes.CDLL("./late.so").Try())'
    expect_total 4 4 alloc_space --focus '^Try$' --ignore 'throw|exception|operator new'
    ;;
  harmless)
    for interval in 1 512K; do
      expect '^done$' record --heap-interval $interval -- allocations fails 2000
      expect_total $((64 * mib)) $((64 * mib)) inuse_space --focus Resizes
      expect '^done$' record --clock wall --heap-interval $interval -- allocations races
    done
    expect '^done$' env HEAP=4096 "${as_user[@]}" allocations_profiled races
    expect '^done$' env HEAP=4096 "${as_user[@]}" tickwalk record -q --heap -o both.pb.gz -- allocations_profiled races
    echo '#include <dlfcn.h>
      #include <string>
      int main() { return !dlopen("libz.so.1", RTLD_NOW) || std::string(1 << 24, 0).size() != 1 << 24; }' >small.cc
    for sanitizer in address thread; do
      for compiler in g++ clang++; do
        $compiler -fsanitize=$sanitizer small.cc -o small
        ./small 2>/dev/null || continue
        for interval in 1 512K; do
          record --heap-interval $interval -- ./small 2>errors || fail "$compiler, $sanitizer: $(<errors)"
        done
      done
    done
    ;;
  no_false_leak)
    expect_failure 137 '' record -- allocations killed
    expect_total $((64 * mib)) $((64 * mib)) inuse_space --focus Steady
    expect 'heap of allocations had to stop' record -- allocations sandboxed
    expect_total 0 0 inuse_space
    expect 'frees were lost' record --heap-interval 1 -- allocations unread 600000
    expect_total 0 0 inuse_space --focus 'Steady|Churns|Leaks'
    [[ -v MANY_BLOCKS ]] || exit 0  # It takes a quarter of a minute.
    expect 'limit of 2097152 sampled blocks' record --heap-interval 1 -- allocations many 2200000
    expect_total 0 0 inuse_space --focus Tiny
    expect_total 2200000 2200000 alloc_objects --focus Tiny
    ;;
  refusals)
    expect_failure 1 'cannot work with -p. Start the program under' tickwalk record --heap -p $$
    expect_failure 1 'static, or is Go.s. Link it dynamically' record -- steady
    expect_failure 1 'cannot work with --outside' record --outside -- true
    expect_failure 1 'heap interval 0 is out of range' record --heap-interval 0 -- true
    expect 'heap of sleep is not sampled, since its environment' record -- env -i /bin/sleep 0.2
    expect 'no allocation was sampled' record --heap-interval 1G -- true
    echo '#include <stdlib.h>
      int main(void) { return !malloc(1 << 24); }' | cc -x c - -o own_allocator -l:libjemalloc_pic.a -pthread -lm
    expect 'own_allocator has an allocator linked into it.*Link the allocator' record -- ./own_allocator
    expect '^0$' "${as_user[@]}" tickwalk record -q -o out.pb.gz -- sh -c 'grep -c tickwalk-heap /proc/self/maps || true'
    ;;
  views)
    record --every 0.3 --keep-times -- allocations creeps 2>/dev/null
    expect 'Live bytes: ' tickwalk report out.0002.pb.gz --base out.0001.pb.gz
    grep -A2 '^Live bytes' output | tail -1 | grep -q 'MiB .* Creeps'
    ! grep Steady output || fail "a block that was live throughout has not grown"
    tickwalk report out.000{2,1,3}.pb.gz -o out.pb.gz 2>/dev/null
    expect_total $((64 * mib)) $((64 * mib)) inuse_space --focus Steady
    expect_total $((64 * mib)) $((64 * mib)) peak_space --focus Steady
    expect_failure 1 'have no times' tickwalk report out.pb.gz --value inuse_space --from 0.1

    record --keep-times -- allocations known >/dev/null 2>&1
    expect 'was resident' tickwalk report out.pb.gz
    [[ $(grep -Eo '^(Still live|At the peak|Allocated in all|Top functions)' output | xargs) == 'Still live At the peak Allocated in all Top functions' ]]
    grep -A2 '^At the peak' output | tail -1 | grep -Eq '^ +1[2-9][0-9]\.[0-9] MiB ± +[0-9.]+ MiB +Peaks'
    need go version
    for value in {alloc,inuse}_{space,objects} peak_space; do
      expect " of $(total "$value")B? total" go tool pprof -sample_index="$value" -unit=B -top out.pb.gz
    done
    ;;
  *) exit 2 ;;
esac
