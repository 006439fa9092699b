# shellcheck shell=bash
# shellcheck disable=SC2030,SC2031 # the toolchain is meant to stay in its subshell
# Sourced by the other scripts: makes conda-forge environments without root.
#
# An environment is named after the checksum of its files, so checkouts share it
# and a changed pin gets a new one.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
environments=${MCPD_ENVIRONMENTS:-${XDG_DATA_HOME:-$HOME/.local/share}/ollama-mcpd/environments}
micromamba_releases=${MCPD_MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}
micromamba_version=2.3.3-0

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

# Prints the SHA-256 of standard input. macOS has shasum only.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1
}

download_micromamba() {
  local target=$1 platform url expected
  case "$(uname -s)-$(uname -m)" in
    Linux-x86_64) platform=linux-64 ;;
    Linux-aarch64) platform=linux-aarch64 ;;
    Darwin-x86_64) platform=osx-64 ;;
    Darwin-arm64) platform=osx-arm64 ;;
    *) die "no micromamba for $(uname -sm); put micromamba, mamba or conda on PATH" ;;
  esac
  url=$micromamba_releases/$micromamba_version/micromamba-$platform
  say "Downloading $url"
  mkdir -p "$(dirname "$target")"
  curl -fsSL "$url" -o "$target.part" || die "could not download $url"
  expected=$(curl -fsSL "$url.sha256") || die "could not download $url.sha256"
  if [ "$(sha256 <"$target.part")" != "${expected%%[[:space:]]*}" ]; then
    rm -f "$target.part"
    die "the download of micromamba does not match its checksum"
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

# Prints the path of micromamba, mamba or conda.
package_manager() {
  local name own=$environments/micromamba
  for name in micromamba mamba conda; do
    type -P "$name" && return
  done
  [ -x "$own" ] || download_micromamba "$own"
  printf '%s\n' "$own"
}

# environment NAME FILE [MORE_FILES...]: prints the prefix of the environment that FILE
# describes, making it first if need be. MORE_FILES only count towards the checksum.
environment() {
  local name=$1 file=$2 prefix manager
  prefix=$environments/$name-$(cat "${@:2}" | sha256 | cut -c1-8)
  if [ ! -e "$prefix/.complete" ]; then
    manager=$(package_manager) || exit
    say "Installing the $name environment into $prefix"
    rm -rf "$prefix"
    mkdir -p "$environments"
    MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$environments/cache} \
      "$manager" env create --yes --prefix "$prefix" --file "$file" >"$prefix.log" 2>&1 ||
      die "could not install the packages of $file:$(echo; tail -n 20 "$prefix.log")"
    touch "$prefix/.complete"
  fi
  printf '%s\n' "$prefix"
}

# build PRESET [TARGET...]: the toolchain is on PATH only here, so that the daemon's
# children get the user's own compilers and node.
build() {
  local toolchain preset=$1
  toolchain=$(environment toolchain "$root/environment.yml") || exit
  (
    cd "$root" || exit
    export PATH=$toolchain/bin:$PATH CXX=$toolchain/bin/clang++ CMAKE_PREFIX_PATH=$toolchain
    export CCACHE_SLOPPINESS=pch_defines,time_macros # both needed with precompiled headers
    # CMake remembers the compiler, so a new toolchain needs a new configuration.
    if ! grep -qsF "$CXX" "build/$preset/compile_commands.json"; then
      cmake --preset "$preset" --fresh -DCMAKE_CXX_COMPILER_LAUNCHER="$toolchain/bin/ccache" \
        -DCMAKE_LINKER_TYPE=LLD >&2 || exit
    fi
    cmake --build --preset "$preset" --target "${2:-all}" "${@:3}" >&2
  )
}

# Puts the test environment's programs, Python packages and Node packages within reach.
enter_test_environment() {
  local prefix
  prefix=$(environment tests "$root"/tests/{environment.yml,requirements.txt,package.json}) || exit
  export PATH=$prefix/bin:$prefix/node/node_modules/.bin:$PATH NODE_PATH=$prefix/node/node_modules
  if [ ! -e "$prefix/.clients" ]; then
    say "Installing the clients and servers that the tests use"
    python -m pip install --quiet --root-user-action ignore -r "$root/tests/requirements.txt" >&2 || exit
    mkdir -p "$prefix/node"
    cp "$root/tests/package.json" "$prefix/node"
    npm install --prefix "$prefix/node" --omit optional --ignore-scripts --no-audit --no-fund \
      --no-update-notifier --loglevel error >&2 || exit
    touch "$prefix/.clients"
  fi
}
