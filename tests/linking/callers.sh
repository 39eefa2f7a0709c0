#!/usr/bin/env bash
# callers.sh OBJECT: fails if a function that the linker may merge with another file's refers to
# code for one instruction set. Such a function must have the set in its own name.
set -euo pipefail
export LC_ALL=C
objdump --disassemble --reloc "$1" | awk '
  /^[0-9a-f]+ <.*>:$/ { caller = $2; is_neutral = caller !~ /isa_|on_avx2|5xsimd|_GLOBAL__|__static_init/ }
  /R_X86_64/ && /isa_/ { ++references; if (is_neutral) { print caller, "refers to", $3; ++faults } }
  END { exit faults > 0 || references == 0 }' | c++filt
