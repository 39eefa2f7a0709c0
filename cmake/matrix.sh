#!/usr/bin/env bash
# matrix.sh [NAME...]: the checks that are too long for every change, on x86-64 Debian with
# micromamba. It goes on after a failure, and lists those at the end.
set -uo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/cmake/packages.sh"
headers=$root/build/conda-headers
gcc=$root/build/conda-gcc

# conda PREFIX PACKAGES...
conda() {
  [[ -e $1/.complete ]] && return
  micromamba create -y -q -p "$1" -c conda-forge "${@:2}" && touch "$1/.complete"
}

# The newest dependencies that are headers alone, and so suit any compiler and target.
conda_headers() {
  conda "$headers" xsimd xbyak eigen dlpack fast_float nlohmann_json 'catch2<3'
}

conda_gcc() {
  conda "$gcc" gxx_linux-64 xsimd xbyak eigen dlpack fast_float nlohmann_json catch2 libzip
}

suite() {
  "$root/cmake/build.sh" test "$1" -DWEFT_WARNINGS_AS_ERRORS=ON -DWEFT_TEST_USAGE=OFF \
    -DWEFT_BUILD_EXAMPLES=OFF
}

check_headers() {
  local check=$root/tests/headers.sh debian=(-isystem /usr/include/eigen3)
  local newest=(-isystem "$gcc/include" -isystem "$gcc/include/eigen3")
  local mingw=(x86_64-w64-mingw32-g++-posix -std=c++20 "${newest[@]}")
  install_packages clang-14 clang-19 libc++-19-dev libc++abi-19-dev g++-mingw-w64-x86-64-posix \
    win-iconv-mingw-w64-dev libfast-float-dev && conda_gcc &&
    "$check" all clang++-19 -std=c++23 -stdlib=libc++ "${debian[@]}" &&
    "$check" public clang++-14 -std=c++20 -march=x86-64-v4 "${debian[@]}" &&
    "$check" public "$gcc/bin/x86_64-conda-linux-gnu-g++" -std=c++23 -march=x86-64-v3 \
      "${newest[@]}" &&
    "$check" public "${mingw[@]}" -include windows.h &&
    "${mingw[@]}" -I "$root/include" -include weft/weft.hpp -include weft/io/safetensors.hpp \
      -include windows.h -Wall -Werror -fsyntax-only -x c++ /dev/null
}

# The library as other toolchains and a vendoring project build it.
check_library() {
  install_packages clang-14 libclang-rt-14-dev g++-aarch64-linux-gnu && conda_headers &&
    suite library-clang && suite library-neon &&
    "$root/tests/consumers/run.sh" vendored_library /usr/include
}

# The Conan recipe and the vcpkg port, header-only and with the library.
check_packages() {
  local tools=$root/build/conda-managers manager
  install_packages g++ cmake ninja-build pkg-config curl zip unzip python3-venv libxsimd-dev libxbyak-dev \
    libeigen3-dev libfast-float-dev libzip-dev nlohmann-json3-dev libdlpack-dev libopencv-core-dev &&
    conda "$tools" vcpkg && python3 -m venv "$tools/conan" && "$tools/conan/bin/pip" install -q conan ||
    return
  local -x VCPKG_ROOT=$tools/share/vcpkg PATH=$PATH:$tools/conan/bin:$tools/bin
  for manager in conan vcpkg; do
    "$root/tests/consumers/managers.sh" $manager &&
      "$root/tests/consumers/managers.sh" $manager compiled || return
  done
}

run() {
  case $1 in
    headers) check_headers ;;
    baseline | avx2 | plain | long) suite "$1" ;;
    gcc) conda_gcc && suite gcc ;;
    clang14) install_packages clang-14 && suite clang14 ;;
    clang19)
      install_packages clang-19 libc++-19-dev libc++abi-19-dev && conda_headers && suite clang19
      ;;
    sanitize | thread) install_packages clang-19 libclang-rt-19-dev && suite "$1" ;;
    neon) install_packages g++-aarch64-linux-gnu && conda_headers && suite neon ;;
    mingw)
      # Two tests that start together would both set Wine up.
      install_packages g++-mingw-w64-x86-64-posix win-iconv-mingw-w64-dev wine wine64 &&
        conda_headers && wineboot && suite mingw
      ;;
    library) check_library ;;
    packages) check_packages ;;
    undefined) suite library-undefined ;;
    neon-undefined)
      install_packages g++-aarch64-linux-gnu && conda_headers && suite library-neon-undefined
      ;;
    fuzz) "$root/cmake/build.sh" fuzz ;;
    *) echo "There is no check '$1'. There are: ${all[*]}" >&2 && false ;;
  esac
}

export WINEPREFIX=$root/build/wine WINEDEBUG=-all WINEPATH=/usr/x86_64-w64-mingw32/bin
# A forked child starts threads of its own, which the thread sanitizer otherwise forbids.
export TSAN_OPTIONS=die_after_fork=0

all=(headers baseline avx2 gcc clang14 clang19 plain library neon mingw sanitize undefined
  neon-undefined thread long packages fuzz)
failed=()
(($#)) || set -- "${all[@]}"
for name in "$@"; do
  echo "== $name"
  run "$name" || failed+=("$name")
done
((${#failed[@]} == 0)) || { echo "Failed: ${failed[*]}" >&2 && exit 1; }
echo "Passed: $*"
