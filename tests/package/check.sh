#!/usr/bin/env bash
# Uses tickwalk from outside, as its users do. Usage: check.sh CHECK SOURCE BUILD
set -euo pipefail
readonly check=$1 source=$2 build=$3
readonly here=$source/tests/package
# shellcheck source=tests/support/lib.sh
source "$here/../support/lib.sh"

# Builds the outside project in ./outside, with these CMake options.
build_outside() {
  cp -r "$here/outside" outside_source
  cmake -G Ninja -S outside_source -B outside "$@"
  cmake --build outside
}

expect_profile_from() {
  rm -f out.folded
  "$1" out.folded
  grep -q 'main;Spin' out.folded || fail "$1 saved no named stack"
}

expect_no_third_party_in() {
  "$1"
  if ldd "$1" | grep -Ev 'linux-vdso|ld-linux|lib(c|m|gcc_s|stdc\+\+|tickwalk-core)\.so'; then
    fail "$1 needs those libraries"
  fi
}

check_installed() {
  build_outside -DCMAKE_PREFIX_PATH="$scratch/prefix"
  expect_profile_from outside/full
  expect_no_third_party_in outside/core

  local pc_file flags
  pc_file=$(find "$scratch/prefix" -name tickwalk.pc)
  export PKG_CONFIG_PATH=${pc_file%/*} LD_LIBRARY_PATH=${pc_file%/*/*}
  read -ra flags <<<"$(pkg-config --cflags --libs tickwalk)"
  c++ -std=c++17 outside_source/full.cc "${flags[@]}" -o full
  expect_profile_from ./full
  cc -std=c99 -pedantic -Wall -Werror "$source/examples/profile_from_c.c" "${flags[@]}" -o from_c
  ./from_c c.folded
  grep -q 'main;serve;' c.folded || fail "the C example saved no named stack"
  if pkg-config --exists tickwalk-push; then
    read -ra flags <<<"$(pkg-config --cflags --libs tickwalk-push)"
    echo 'int main() { return tickwalk::Pusher().Start({"nonsense"}).ok(); }' |
      c++ -std=c++17 -include tickwalk/push.h -x c++ - "${flags[@]}" -o pusher
    ./pusher
  fi
  read -ra flags <<<"$(pkg-config --cflags --libs tickwalk-core)"
  c++ -std=c++17 outside_source/core.cc "${flags[@]}" -Wl,--no-as-needed -o core
  expect_no_third_party_in ./core
}

readonly hidden=(-DCMAKE_DISABLE_FIND_PACKAGE_{fmt,ZLIB,GTest,benchmark}"=ON")

core_library() { find "$build/src" -maxdepth 1 -name 'libtickwalk-core.a' -o -name 'libtickwalk-core.so'; }

case $check in
  demo)
    "$build/examples/self_profile" demo.folded >report
    cat report
    for wanted in 'Top functions' 'Call tree' sqlite3VdbeExec; do
      grep -q "$wanted" report || fail "the report lacks $wanted"
    done
    grep -q ';deflate' demo.folded || fail "no stack passes through zlib"
    awk '{ all += $NF } /^_start;.*;main[; ]/ || /^(__)?clone3?[; ]/ || /^libc.so.6\+/ { whole += $NF }
         END { print whole " of " all " reach main or a thread start"; exit !(all > 300 && whole >= 0.999 * all) }' demo.folded
    ;;
  own_handler)
    "$build/examples/own_handler" own.folded
    grep -q ';main;.*ShuffleAndSort' own.folded || fail "no named stack"
    ;;
  headers)
    for compiler in g++ clang++; do
      "$compiler" -std=c++17 -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Werror -fsyntax-only \
        -I"$source/include" -x c++ "$source"/include/tickwalk/*.h
    done
    ;;
  static_install)
    cmake --install "$build" --prefix moved
    mv moved prefix
    [[ -n $(find prefix -name tickwalk-push.pc) ]]
    expect 'Top functions' prefix/bin/tickwalk record -- "$build/tests/record/guest" burns 100
    check_installed
    ;;
  released)
    # released/ holds the examples of the first release, which must never be edited.
    cmake --install "$build" --prefix prefix
    PKG_CONFIG_PATH=$(dirname "$(find "$scratch/prefix" -name tickwalk.pc)")
    export PKG_CONFIG_PATH PATH=$scratch/prefix/bin:$PATH LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}
    read -ra flags <<<"$(pkg-config --cflags --libs tickwalk sqlite3 zlib lua5.4)"
    cc -O2 "$here/released/profile_from_c.c" "${flags[@]}" -o profile_from_c
    for example in own_handler self_profile tiny_vm lua_profile; do
      mapfile -t sources < <(find "$here/released" -path "*/released/$example*.cc")
      c++ -std=c++20 "${sources[@]}" "${flags[@]}" -o "$example"
    done
    for example in profile_from_c own_handler self_profile tiny_vm; do
      "./$example" "$example.folded"
      grep -q 'main;' "$example.folded" || fail "$example saved no named stack"
    done
    ./lua_profile -o lua.folded "$source/tests/fixtures/split.lua"
    grep -q 'main;' lua.folded || fail "lua_profile saved no named stack"

    readonly burn=("$build/tests/record/guest" burns 250) saved=$source/tests/fixtures/saved_by_0.1
    expect Compute tickwalk record -o a.pb.gz --output a.pprof -F 500 --clock cpu --source auto --unwinder auto --keep-times -- "${burn[@]}"
    expect Compute tickwalk record --rate 500 --clock wall --source signal --unwinder fp --max-frames 64 -- "${burn[@]}"
    expect Compute tickwalk record --source timer --unwinder libunwind --delay 0.01 --duration 0.2 -- "${burn[@]}"
    tickwalk record -q --every 0.1 -o part.folded -- "${burn[@]}"
    tickwalk record --quiet -o quiet.txt -- "${burn[@]}"
    [[ -s part.0002.folded && -s quiet.txt ]]
    expect "Largest changes" tickwalk report a.pb.gz --base a.pprof
    expect Compute tickwalk report a.pb.gz --focus Burn --ignore Nothing --symbols "$build/tests/record"
    expect cpu_time.h tickwalk report a.pb.gz --lines Compute
    tickwalk report --plumbing "$saved.pb.gz" | diff - "$saved.txt"
    for format in pb.gz pprof html folded speedscope.json cpuprofile txt; do
      tickwalk report "$saved.pb.gz" --output "b.$format"
      [[ -s b.$format ]]
    done
    ;;
  packages)
    cpack --config "$build/CPackConfig.cmake" -B "$scratch/made"
    apt-get install --simulate ./made/tickwalk_*.deb >/dev/null
    dpkg-deb -x made/tickwalk_*.deb deb
    mkdir tarball
    tar -xzf made/tickwalk-*.tar.gz -C tarball --strip-components=1
    # The README's first example, in a program.
    {
      echo '#include <tickwalk/tickwalk.h>'
      echo 'void Log(const std::string&) { abort(); }'
      echo 'void DoWork() { while (clock() < CLOCKS_PER_SEC / 5) {} }'
      echo 'int main() {'
      sed -n '/^tickwalk::Profiler profiler/,/^```/p' "$source/README.md" | grep -v '^```'
      echo 'return saved.ok() ? 0 : 1; }'
    } >example.cc
    for prefix in deb/usr tarball; do
      expect Compute "$prefix/bin/tickwalk" record -- "$build/tests/record/guest" burns 100
      pc_file=$(find "$scratch/$prefix" -name tickwalk.pc)
      read -ra flags <<<"$(PKG_CONFIG_PATH=${pc_file%/*} pkg-config --cflags --libs tickwalk)"
      c++ -std=c++17 example.cc "${flags[@]}" -o example
      rm -f work.html
      LD_LIBRARY_PATH=${pc_file%/*/*} ./example
      grep -q DoWork work.html || fail "the README's example saved no named stack from $prefix"
    done
    ;;
  fetched_and_shared)
    # One build serves three checks, since it takes minutes. The repository has
    # the files as they are now, committed or not.
    mkdir repository
    cp -r "$source"/{CMakeLists.txt,LICENSE,cmake,include,src} repository
    git -C repository init -q -b main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.invalid commit -q -m Snapshot
    build_outside -DTICKWALK_GIT_URL="file://$scratch/repository" -DBUILD_SHARED_LIBS=ON -DTICKWALK_INSTALL=ON -DTICKWALK_BATCHES=ON
    expect_profile_from outside/full

    cmake --install outside --prefix prefix
    cmake outside -DTICKWALK_CORE_ONLY=ON -DCORE_ONLY=ON "${hidden[@]}"
    cmake --build outside
    cmake --install outside --prefix core_prefix
    cmake -G Ninja -S outside_source -B alone -DCMAKE_PREFIX_PATH="$scratch/core_prefix" -DCORE_ONLY=ON "${hidden[@]}"
    cmake --build alone
    expect_no_third_party_in alone/core

    rm -r outside outside_source
    check_installed
    for library in prefix/lib*/libtickwalk*.so; do
      readelf -d "$library" | grep -q 'NOW NODELETE' || fail "$library binds lazily or can be unloaded"
      [[ $library != */libtickwalk-heap.so ]] || continue  # It is there to export malloc and its kin.
      if nm -DC --defined-only "$library" | grep -Ev ' (tw_|tickwalk::[A-Z]|TICKWALK_)|@@TICKWALK_PRIVATE$'; then
        fail "$library exports those"
      fi
    done
    ;;
  core_alone)
    cmake --install "$build" --prefix whole
    build_outside -DCMAKE_PREFIX_PATH="$scratch/whole" -DCORE_ONLY=ON "${hidden[@]}"
    expect_no_third_party_in outside/core
    ;;
  sanitized_hosts)
    # The library is built without the sanitizer, as a packaged one is.
    for sanitizer in address memory; do
      clang++ -std=c++17 -O1 -g -fsanitize=$sanitizer -I"$source/include" "$here/sanitized_host.cc" \
        "$(core_library)" -Wl,-rpath,"$build/src" -o host
      setarch -R ./host  # Older sanitizers cannot cope with the widest address randomisation.
    done
    ;;
  unloaded_plugin)
    c++ -std=c++17 -fPIC -shared -I"$source/include" -Dmain=PluginMain "$here/outside/core.cc" \
      "$(core_library)" -Wl,-rpath,"$build/src" -o plugin.so
    c++ "$here/plugin_host.cc" -o host
    ./host ./plugin.so
    # Scopes and C errors use it, never in a handler.
    if nm -Au "$(core_library)" | grep __tls_get_addr | grep -Ev "scopes.cc|last_error.cc|tracker.cc"; then fail "a handler may use thread-local storage"; fi
    ;;
  *) fail "no check named $check" ;;
esac
