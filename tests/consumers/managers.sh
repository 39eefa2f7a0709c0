#!/usr/bin/env bash
# managers.sh conan|vcpkg [compiled]: packages this checkout with that manager, which must be on the
# PATH, and builds and runs programs against the package. Nothing is downloaded: the dependencies are
# stand-ins for Debian's packages. vcpkg needs VCPKG_ROOT, for its scripts.
set -euo pipefail

manager=$1 compiled=${2:-}
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
version=$(awk '/^#define/ {print $3}' "$root/include/weft/version.hpp" | paste -sd .)
components=(linalg fft nn lazy grad eigen csv npz safetensors dlpack opencv)

# configure PROJECT [CMAKE ARGUMENTS...]
configure() {
  rm -rf build
  cmake -B build -S "$here/$1" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE=-O0 "${toolchain[@]}" "${@:2}"
}

# prints EXPECTED PROJECT [CMAKE ARGUMENTS...]
prints() {
  configure "${@:2}"
  cmake --build build
  build/consumer | diff - <(echo "$1")
}

# conan_install [COMPONENT...]
conan_install() {
  rm -rf generated
  conan install --no-remote --requires "weft/$version" --build missing -of generated \
    -g CMakeDeps -g CMakeToolchain $(for name; do echo "-o weft/*:$name=True"; done)
}

# vcpkg_install [FEATURE...]
vcpkg_install() {
  vcpkg install "weft[$(IFS=, && echo "core${*:+,$*}")]" --recurse --enforce-port-checks \
    --overlay-ports="$root/cmake/vcpkg" --overlay-ports=ports --binarysource=clear \
    --x-install-root=installed --x-buildtrees-root=trees --x-packages-root=packages \
    --downloads-root=downloads
}

case $manager in
  conan)
    set -f
    export CONAN_HOME=$work/home
    conan profile detect
    sed -i 's/cppstd=.*/cppstd=20/' home/profiles/default
    for reference in xsimd/8.1.0 xbyak/6.68 eigen/3.4.0 fast_float/3.9.0 libzip/1.7.3 nlohmann_json/3.11.2 dlpack/0.6 \
      opencv/4.6.0; do
      conan export "$here/stand_ins" --name "${reference%/*}" --version "${reference#*/}"
    done
    conan export "$root/cmake/conan"
    toolchain=(--toolchain "$work/generated/conan_toolchain.cmake")
    ;;
  vcpkg)
    grep -q "\"version\": \"$version\"" "$root/cmake/vcpkg/weft/vcpkg.json" ||
      { echo "The port's version is not $version." >&2 && exit 1; }
    export VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1
    for port in xsimd xbyak eigen3 fast-float libzip nlohmann-json dlpack opencv4; do
      mkdir -p "ports/$port"
      cp "$here/stand_ins/portfile.cmake" "ports/$port"
      echo "{\"name\": \"$port\", \"version\": \"0\"}" >"ports/$port/vcpkg.json"
    done
    # The stand-in has no pkg-config file, so Debian's is used.
    export PKG_CONFIG_PATH=/usr/share/pkgconfig
    toolchain=(--toolchain "$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake"
      -DVCPKG_INSTALLED_DIR="$work/installed")
    ;;
esac

readme=$'[0.9, 0.8]\n[0.80999994, 1.13]'
if [[ $compiled ]]; then
  "${manager}_install" compiled
  prints "$readme" compiled
  grep -q WEFT_COMPILED build/compile_commands.json
  exit
fi

"${manager}_install"
prints "$readme" find_package
grep -q -- -march=native build/compile_commands.json
{ ! configure compiled 2>&1; } | grep 'weft::compiled'

"${manager}_install" "${components[@]}"
prints "5 $version" components -DCOMPONENTS="$(IFS=';' && echo "${components[*]}")"
grep -q WITH_OPENCV build/compile_commands.json
[[ $manager == conan ]] || grep -q FROM_LIBZIP_PACKAGE build/compile_commands.json
