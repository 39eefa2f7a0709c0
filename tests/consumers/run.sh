#!/usr/bin/env bash
# run.sh WAY XSIMD_INCLUDE [BUILD]: builds and runs a program that uses weft that way, outside the
# checkout. BUILD is a build directory that has the library.
set -euo pipefail

way=$1 xsimd_include=$2
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/tests/consumers/." "$work"
mkdir "$work/weft"
cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,include} "$work/weft"
cd "$work"
unset CXXFLAGS CMAKE_BUILD_TYPE
export CMAKE_PREFIX_PATH=${xsimd_include%/include}
compile=("${CXX:-c++}" -std=c++20 -pthread -I weft/include -I "$xsimd_include")
expected=$'[0.9, 0.8]\n[0.80999994, 1.13]'

build() {
  cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -S "$@"
  cmake --build build
  cp build/consumer .
}

has_added_flags() {
  grep -E -- ' -(march|O|W|f)' build/compile_commands.json
}

case $way in
  include)
    "${compile[@]}" main.cpp -o consumer
    ;;
  strict)
    "${compile[@]}" -fno-exceptions -fno-rtti strict.cpp -o strict
    ./strict >output 2>&1 && exit 1
    diff output - <<<$'5\nweft: operator(): index 3 is out of range for axis 0 of size 3'
    exit
    ;;
  find_package)
    cmake -S weft -B weft/build -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF
    cmake --install weft/build --prefix "$work/installed"
    mv installed moved
    rm -rf weft
    build find_package -DCMAKE_PREFIX_PATH="$work/moved"
    grep -q -- -march=native build/compile_commands.json
    ;;
  package)
    cmake -S weft -B weft/build -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF
    cpack --config weft/build/CPackConfig.cmake
    rm -rf weft _CPack_Packages
    tar -xf weft-*.tar.gz
    prefix=$(echo "$work"/weft-*/)
    CMAKE_PREFIX_PATH+=:$prefix
    export PKG_CONFIG_PATH=$prefix/share/pkgconfig:${xsimd_include%/include}/share/pkgconfig

    refusal() { rm -rf refused && ! cmake -B refused "$@" 2>&1; }
    refusal -S components -DCOMPONENTS=safetensors -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON |
      grep 'weft::safetensors needs nlohmann_json'
    refusal -S components -DCOMPONENTS=hdf5 | grep "no component 'hdf5'"
    refusal -S compiled | grep WEFT_BUILD_LIBRARY

    build components -DCOMPONENTS='linalg;nn;fft;lazy;grad;eigen;csv;npz;safetensors;dlpack'
    [[ $(./consumer) == "5 $(pkg-config --modversion weft)" ]]
    "${CXX:-c++}" -std=c++20 main.cpp -o consumer $(pkg-config --cflags --libs weft)
    ;;
  installed_library)
    cmake --install "$3" --prefix "$work/installed"
    mv installed moved
    rm -rf weft
    build compiled -DCMAKE_PREFIX_PATH="$work/moved"
    has_added_flags && exit 1
    ./consumer | diff - <(echo "$expected")
    (($(stat -c %s consumer) < 5000000))
    nm consumer | grep -E 'Products|Solvers' && exit 1

    c++ -std=c++20 -DWEFT_COMPILED -I moved/include -M -include weft/linalg/solvers.hpp main.cpp |
      grep -E 'xsimd|Eigen|intrin[.]h|weft/cpu/simd' && exit 1
    export PKG_CONFIG_PATH=$work/moved/share/pkgconfig:${xsimd_include%/include}/share/pkgconfig
    "${CXX:-c++}" -std=c++20 main.cpp -o consumer $(pkg-config --cflags --libs weft-compiled)
    export LD_LIBRARY_PATH=$work/moved/lib
    ;;
  vendored_library)
    export CMAKE_BUILD_PARALLEL_LEVEL=2
    build compiled -DWEFT_SOURCE="$work/weft" -DWEFT_INSTRUCTION_SETS=avx2 -DBUILD_SHARED_LIBS=ON
    has_added_flags && exit 1
    find build -name '*_sse2.cpp.o' -o -name '*_avx512.cpp.o' | grep . && exit 1
    { WEFT_INSTRUCTION_SET=sse2 ./consumer 2>&1 || true; } | grep 'was built for avx2 or wider'
    ;;
  add_subdirectory)
    build vendored -DXSIMD_INCLUDE="$xsimd_include"
    find build -name 'libweft*' -o -name 'startup.cpp.o' | grep . && exit 1
    has_added_flags && exit 1
    ;;
  fetch_content)
    git -C weft init -q -b main
    git -C weft add .
    git -C weft -c user.name=test -c user.email=test@example.invalid commit -qm weft
    build vendored -DWEFT_URL="file://$work/weft"
    has_added_flags && exit 1
    ;;
esac
./consumer | diff - <(echo "$expected")
