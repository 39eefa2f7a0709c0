#!/usr/bin/env bash
# symbols.sh OBJECT...: fails if the linker could swap any of the library's code for another file's,
# or if a file has an instruction that its instruction set lacks.
set -euo pipefail
export LC_ALL=C
faults=0
for object in "$@"; do
  set=$(sed -E 's/.*_(avx[0-9a-z]+)\.cpp\.o$/\1/; t; s/.*/sse2/' <<<"$object")

  # Only the library has its namespace. An error's destructor is the same under any flags.
  own="library_$set([^a-z]|$)|^_ZN4weft6detail7library(5built|4load|14widest)|B8weft_[0-9]|__clang_call"
  [[ $set == sse2 ]] && own+='|^_ZN4weft[0-9]+[A-Za-z]*ErrorD[012]Ev$'
  # clang leaves two of std::string's members out of line, but only in the file for the oldest CPU.
  [[ $set == sse2 ]] && readelf -p .comment "$object" | grep -q clang && own+='|basic_string.*_M_(replace|mutate)E'
  shared=$(readelf -sW "$object" | awk '$4 == "FUNC" && $5 == "WEAK" && $7 != "UND" { print $8 }' | grep -Ev "$own" | c++filt || true)

  case $set in
    sse2) wider='\s(v[a-z]+|popcnt|[ls][hz][lrc][xn]t?|sarx|andn|pshufb|pmulld|p(min|max)(ud|sd|sb|uw)|round[ps][sd])\s' ;;
    avx2) wider='%zmm|%k[0-7]|%[xy]mm(1[6-9]|[23][0-9])' ;;
    avx512) wider='\svp(ermb|erm[it]2b|compress[bw]|expand[bw]|multishift)' ;;
    *) wider='^$.' ;;
  esac
  wide=$(objdump --disassemble --no-show-raw-insn "$object" | grep -E "^ +[0-9a-f]+:.*($wider)" | head -3 || true)

  [[ -z $shared$wide ]] || { printf '%s has:\n%s\n%s\n' "$object" "$shared" "$wide" && faults=1; }
done
(($# > 0 && faults == 0))
