# shellcheck shell=bash disable=SC2034
# Shared by the scripts here, which run from the repository's root.

readonly build_packages=(g++ cmake ninja-build pkg-config libfmt-dev zlib1g-dev libdeflate-dev liblzma-dev libzstd-dev llvm-dev
  libprotozero-dev rapidjson-dev libcli11-dev libcapstone-dev libre2-dev libncurses-dev libcurl4-openssl-dev)
readonly example_packages=(libsqlite3-dev)
readonly test_packages=(binutils ccache chromium clang dpkg-dev dwz elfutils file firefox-esr git golang-go jq libabsl-dev
  libbenchmark-dev libboost-context-dev libc6-i386 libclang-rt-dev libcpp-httplib-dev libdebuginfod1
  libdevel-nytprof-perl libdw-dev libgmock-dev libgoogle-perftools-dev libgtest-dev libjemalloc-dev liblua5.4-dev libmimalloc2.0 libseccomp-dev
  libssl-dev libunwind-dev libxbyak-dev linux-perf lld llvm make man-db mold musl-tools openssl python3 python3-dev
  redis-server rustc sqlite3 strace time xz-utils
  gdb libfcgi-bin liblua5.3-0 lua5.{1..4} luajit php-cli php-dev php-fpm php-twig ruby ruby-dev tmux zsh)

declare -a as_root=()
((EUID == 0)) || as_root=(sudo)

# Installs those of the named Debian packages that are missing.
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. Needed, by their Debian names: $*" >&2
    return
  fi
  local package
  local -a missing=()
  for package; do
    [[ $(dpkg-query -W -f '<${db:Status-Status}>' "$package" 2>/dev/null) == *'<installed>'* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Prints a script's opening comment, and exits.
usage() {
  sed -n '/^set /q; s/^# //p' "$1" >&2
  exit 2
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

# The viewers that the tests use, and the page's linters.
install_node_packages() {
  command -v npm >/dev/null || install_missing nodejs npm
  cmp -s tests/cli/package.json build/node/package.json && return
  echo "Installing the packages of tests/cli/package.json in build/node" >&2
  mkdir -p build/node
  cp tests/cli/package.json build/node
  quietly npm install --prefix build/node --no-audit --no-fund || { rm build/node/package.json && return 1; }
}

# Configures a preset and builds it, or only the named targets.
build_preset() {
  local -r preset=$1
  shift
  echo "Building in build/$preset" >&2
  quietly cmake --preset "$preset"
  quietly cmake --build "build/$preset" -- "$@"
}
