#!/usr/bin/env bash
# headers.sh public|all COMPILER [FLAGS...]: each header compiles alone, with no warning. A public
# one also does so without exceptions or RTTI, and with the macros of <windows.h> that are plain words.
set -euo pipefail
cd "$(dirname "$0")/../include"
which=$1
shift

# compile HEADER PRELUDE COMPILER [FLAGS...]
compile() {
  printf '%b\n#include <%s>\n' "$2" "$1" |
    "${@:3}" -I . -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -fsyntax-only -x c++ - ||
    { echo "$1 does not compile alone" && return 1; }
}
export -f compile

# libstdc++ undefines `min` and `max` in the first of its headers that it reads.
macros='#include <cstddef>\n#define min(a, b) (a)\n#define max(a, b) (b)'
macros+='\n#define near\n#define far\n#define small char'
printf 'weft/%s.hpp\n' weft lazy grad linalg nn fft linalg/solvers with_device version io/{csv,npy,npz,safetensors} \
  interop/{dlpack,eigen,format,mdspan} |
  xargs -P "$(getconf _NPROCESSORS_ONLN)" -I HEADER bash -c 'compile "$@"' - HEADER "$macros" "$@" -fno-exceptions -fno-rtti

# The headers for Python and OpenCV are the first of weft's that their own tests include.
# startup.hpp needs the library's definitions, and is all that one of its files includes.
[[ $which == public ]] || find weft -name '*.hpp' -not -path 'weft/cuda*' |
  grep -Ev 'interop/(python/|nanobind|pybind11|opencv)|on_gpu|library/startup' |
  xargs -P "$(getconf _NPROCESSORS_ONLN)" -I HEADER bash -c 'compile "$@"' - HEADER '' "$@"
