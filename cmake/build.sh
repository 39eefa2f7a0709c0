#!/usr/bin/env bash
# Installs what is missing, then builds and runs one part of the project.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/cmake/packages.sh"
toolchain=(g++ cmake ninja-build libxsimd-dev)

# build PRESET [CMAKE ARGUMENTS...]
build() {
  (cd "$root" && cmake --preset "$@" && cmake --build --preset "$1" --parallel "$(getconf _NPROCESSORS_ONLN)") >&2
}

command=${1:-}
shift || true
case $command in
  example)
    install_packages "${toolchain[@]}"
    build example
    exec "$root/build/example/examples/screen" "$@"
    ;;
  test)
    install_packages "${toolchain[@]}" catch2 git
    preset=test
    if [[ $# -gt 0 && $1 != -* ]]; then preset=$1 && shift; fi
    build "$preset" "$@"
    exec ctest --test-dir "$root/build/$preset" --output-on-failure --no-tests=error --parallel 2
    ;;
  *)
    cat >&2 <<USAGE
usage: cmake/build.sh example [table.npy] [--sigma 3] [--out clean.npy]
       cmake/build.sh test [PRESET] [CMAKE ARGUMENTS...]
USAGE
    exit 2
    ;;
esac
