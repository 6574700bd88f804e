# shellcheck shell=bash disable=SC2034,SC2154
# The other targets and their tools, for scripts/test --all-platforms.

# These fit into the time that CI has.
readonly main_presets=(unsupported ia32 arm mips32 aarch64 riscv64 windows-x64)
readonly platform_presets=("${main_presets[@]}" aarch64-vm thumb mips64 musl old-glibc newest
  windows-x86 windows-clang freebsd-x64 freebsd-ia32 netbsd-x64)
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

# Unpacks Debian's packages for another CPU, and all that they need, in
# $tools/debian-ARCH. Nothing is installed, and none of their scripts is run.
unpack_debian_root() {
  local -r arch=$1 root=$tools/debian-$1
  shift
  [[ $(cat "$root/.packages" 2>/dev/null) == "$*" ]] && return
  echo "Unpacking $* for $arch in $root" >&2
  local -r apt=$root.apt
  rm -rf "$root" "$apt"
  mkdir -p "$root" "$apt"/{lists,archives}/partial
  touch "$apt/status"
  local -ra options=(-qq -o APT::Architecture="$arch" -o APT::Architectures="$arch" -o Dir::State="$apt"
    -o Dir::State::status="$apt/status" -o Dir::Cache="$apt" -o APT::Sandbox::User="$(id -un)")
  quietly apt-get "${options[@]}" update || true  # Not every source has every CPU.
  quietly apt-get "${options[@]}" install -y --download-only --no-install-recommends "$@"
  local file
  for file in "$apt"/archives/*.deb; do dpkg-deb -x "$file" "$root"; done
  # An absolute link would lead out of the root, to this machine's own file.
  find "$root" -lname '/*' | while read -r file; do ln -sfrn "$root$(readlink "$file")" "$file"; done
  rm -rf "$apt"
  echo "$*" >"$root/.packages"
}

# Unpacks the upstream part of a Debian source package in $tools/NAME-source.
unpack_debian_source() {
  local -r folder=$tools/$1-source apt=$tools/$1-source.apt
  [[ -d $folder ]] && return
  echo "Unpacking the source of $1 in $folder" >&2
  rm -rf "$apt"
  mkdir -p "$apt"/{lists/partial,source}
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Identifier: Packages' |
    sort -u >"$apt/sources.list"
  local -ra options=(-qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$apt/lists"
    -o Dir::Cache="$apt" -o APT::Sandbox::User="$(id -un)")
  quietly apt-get "${options[@]}" update
  (cd "$apt" && quietly apt-get "${options[@]}" source --download-only "$1")
  tar -xf "$apt"/*.orig.tar.?z -C "$apt/source" --strip-components 1
  mv "$apt/source" "$folder"
  rm -rf "$apt"
}

readonly library_packages=(zlib1g-dev libdeflate-dev liblzma-dev libzstd-dev libcapstone-dev libre2-dev)
readonly vm_packages=(linux-image-cloud-arm64 bash bsdutils busybox coreutils dash diffutils findutils grep mawk sed util-linux
  libboost-context-dev libgmock-dev libgtest-dev libstdc++6)

# Installs what one preset needs.
install_platform_tools() {
  case $1 in
    ia32) install_missing g++-i686-linux-gnu && unpack_debian_root i386 "${library_packages[@]}" ;;
    arm | thumb) install_missing qemu-user g++-arm-linux-gnueabihf && unpack_debian_root armhf "${library_packages[@]}" ;;
    aarch64 | riscv64) install_missing qemu-user "g++-$1-linux-gnu" ;;
    aarch64-vm)
      install_missing qemu-system-arm g++-aarch64-linux-gnu cpio jq
      unpack_debian_root arm64 "${library_packages[@]}" "${vm_packages[@]}"
      ;;
    mips32) install_missing qemu-user g++-mipsel-linux-gnu && unpack_debian_root mipsel "${library_packages[@]}" ;;
    mips64) install_missing qemu-user g++-mips64el-linux-gnuabi64 ;;
    windows-x86)
      if command -v dpkg >/dev/null && ! dpkg --print-foreign-architectures | grep -qx i386; then
        echo "Adding the i386 architecture, for 32-bit Wine" >&2
        "${as_root[@]}" dpkg --add-architecture i386
      fi
      install_missing g++-mingw-w64-i686-posix libz-mingw-w64-dev wine wine64 wine32:i386
      # A prefix made before 32-bit Wine was installed cannot run its programs.
      [[ -d $tools/wine/drive_c/windows/syswow64 ]] || rm -rf "$tools/wine"
      ;;
    windows-*)
      install_missing g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64
      install_from_conda_forge windows-x64 Library/bin/sqlite3.dll --platform win-64 --no-deps libsqlite
      ;;
    newest) install_from_conda_forge newest include/libdeflate.h gxx_linux-64 'sysroot_linux-64=2.28' cmake fmt zlib libdeflate xz zstd cli11 rapidjson re2 ;;
    musl) install_missing musl && unpack_debian_source re2 ;;&
    old-glibc) install_from_conda_forge old-glibc x86_64-conda-linux-gnu --no-deps 'sysroot_linux-64=2.17' ;;&
    musl | old-glibc | *bsd-*) install_from_conda_forge zig bin/zig 'zig=0.15' ;;
  esac
}

use_platform_tools() {
  export TICKWALK_TOOLS=$tools PATH=$PATH:$tools/zig/bin
  export OLD_GLIBC=$tools/old-glibc/x86_64-conda-linux-gnu/sysroot/lib64
  export NEWEST_TOOLS=$tools/newest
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

stop_wine() { wineserver --kill 2>/dev/null || true; }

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
