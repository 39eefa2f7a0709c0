#!/usr/bin/env bash
# run.sh GDB DEBUGGEE: checks what the pretty-printers show.
set -euo pipefail

"$1" -q -nx -batch -x "$(dirname "$0")/../../cmake/weft_gdb.py" \
  -ex 'break stop_here' -ex run -ex up -ex 'print turned' -ex 'print view' -ex 'print halves' \
  -ex 'print any' -ex 'print -elements 4 -- huge' -ex 'print turned.layout_.shape_' "$2" |
  sed -n 's/^\$[0-9] = //p' | diff - <(
  cat <<'EXPECTED'
weft::Tensor<float, weft::Cpu> of shape [2, 2] and strides [1, 2] = {[0, 0] = 1, [0, 1] = 3, [1, 0] = 2.5, [1, 1] = 4}
weft::View<float const, weft::Cpu> of shape [2] and strides [2] = {[0] = 2.5, [1] = 4}
weft::Tensor<weft::detail::HalfFloat<7>, weft::Cpu> of shape [2] and strides [1] = {[0] = 0.5, [1] = -3}
uint8 weft::AnyTensor of shape [2] and strides [-1] = {[0] = 200, [1] = 65}
weft::Tensor<bool, weft::Cpu> of shape [1000000000] and strides [0] = {[0] = true, [1] = true, [2] = true, [3] = true...}
[2, 2]
EXPECTED
)
