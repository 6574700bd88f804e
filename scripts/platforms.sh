# shellcheck shell=bash disable=SC2034,SC2154
# The other targets and their tools, for scripts/test --all-platforms.

readonly emulated_presets=(arm thumb aarch64 mips32 mips64)
readonly platform_presets=(unsupported ia32 musl old-glibc windows-x64 windows-x86 freebsd-x64 freebsd-ia32 netbsd-x64
  "${emulated_presets[@]}")
readonly tools=${XDG_CACHE_HOME:-$HOME/.cache}/tickwalk

# Installs conda-forge packages in a folder of $tools, unless FILE is there.
install_from_conda_forge() {
  local -r folder=$1 file=$2
  shift 2
  [[ -e $tools/$folder/$file ]] && return
  command -v micromamba >/dev/null || {
    echo "micromamba is needed, to install $* from conda-forge" >&2
    return 1
  }
  echo "Installing $* in $tools/$folder" >&2
  quietly micromamba create -y -p "$tools/$folder" -c conda-forge "$@"
}

install_platform_tools() {
  if command -v dpkg >/dev/null && ! dpkg --print-foreign-architectures | grep -qx i386; then
    echo "Adding the i386 architecture, for 32-bit Wine" >&2
    "${as_root[@]}" dpkg --add-architecture i386
  fi
  install_missing g++-{i686-linux-gnu,arm-linux-gnueabihf,aarch64-linux-gnu,mipsel-linux-gnu,mips64el-linux-gnuabi64} \
    qemu-user g++-mingw-w64-{x86-64,i686}-posix libz-mingw-w64-dev wine wine64 wine32:i386
  install_from_conda_forge zig bin/zig 'zig=0.15'
  install_from_conda_forge old-glibc x86_64-conda-linux-gnu --no-deps 'sysroot_linux-64=2.17'
  install_from_conda_forge windows-x64 Library/bin/sqlite3.dll --platform win-64 --no-deps libsqlite
}

use_platform_tools() {
  export PATH=$PATH:$tools/zig/bin
  export OLD_GLIBC=$tools/old-glibc/x86_64-conda-linux-gnu/sysroot/lib64
  export WINDOWS_X64_ROOT=$tools/windows-x64/Library
  export WINEPREFIX=$tools/wine WINEPATH=$WINDOWS_X64_ROOT/bin WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
}

# Wine's server and services would hold each test's output open, so they start
# here, and stay until stop_wine.
start_wine() {
  mkdir -p "$WINEPREFIX"
  wineserver --persistent </dev/null >/dev/null 2>&1 || true  # It may be running.
  wine wineboot </dev/null >/dev/null 2>&1
}

stop_wine() { wineserver --kill || true; }

# Context readers whose systems zig has headers for, but is not asked to link.
compile_other_context_readers() {
  local entry target cpu
  for entry in x86-netbsd:ia32 arm-freebsd-eabihf:arm; do
    target=${entry%:*} cpu=${entry#*:}
    [[ $target =~ [a-z]+bsd ]]
    echo "Compiling the context reader for $target" >&2
    quietly zig c++ -target "$target" -std=c++20 -Wall -Werror -Wno-nullability-completeness -Isrc -Iinclude -D_NETBSD_SOURCE \
      -DTICKWALK_CPU="$cpu" -DTICKWALK_CPU_HEADER="\"arch/$cpu/cpu.h\"" \
      -c "src/platform/${BASH_REMATCH[0]}/context_$cpu.cc" -o "build/context-$target.o"
  done
}
