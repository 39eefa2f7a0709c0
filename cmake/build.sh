#!/usr/bin/env bash
# Installs what is missing, then builds and runs one part of the project.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/cmake/packages.sh"
source "$root/cmake/models.sh"
target=
toolchain=(g++ cmake ninja-build libxsimd-dev libxbyak-dev)
components=(libeigen3-dev libfast-float-dev libzip-dev nlohmann-json3-dev libdlpack-dev)

# build PRESET [CMAKE ARGUMENTS...]
build() {
  (cd "$root" && cmake --preset "$@" && cmake --build --preset "$1" \
    --parallel "$(getconf _NPROCESSORS_ONLN)" ${target:+--target "$target"}) >&2
}

# conda-forge has current builds of all four peers. Without micromamba, the Python ones come from
# PyPI, Eigen is the system's, and the report says that xtensor is missing.
install_peers() {
  local from_pypi=(jax onnx onnxruntime safetensors)
  if [[ -e $1/.complete ]]; then
    "$1/bin/python" -m pip install -q "${from_pypi[@]}" >&2 # The list may have grown since.
    return
  fi
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$1" -c conda-forge \
      eigen 'xtensor>=0.27' xsimd=13 'numpy>=2' pytorch-cpu numba scipy matplotlib-base pip
  else
    python3 -m venv "$1"
    "$1/bin/pip" install -q 'numpy>=2' torch numba scipy matplotlib
  fi >&2
  "$1/bin/python" -m pip install -q "${from_pypi[@]}" >&2
  "$1/bin/python" -m pip install -q --target "$1/openblas" 'numpy>=2' >&2
  touch "$1/.complete"
}

# The tests exchange files and tensors with these.
install_python_peers() {
  [[ -e $1/.complete ]] && return
  python3 -m venv "$1"
  "$1/bin/pip" install -q 'numpy>=2.1' safetensors ml_dtypes nanobind pybind11 scikit-build-core >&2
  touch "$1/.complete"
}

command=${1:-}
shift || true
case $command in
  example)
    install_packages "${toolchain[@]}" libfast-float-dev
    target=screen build example -DWEFT_COMPONENTS=csv
    exec "$root/build/example/examples/screen" "$@"
    ;;
  spectrogram)
    install_packages "${toolchain[@]}"
    target=spectrogram build example
    exec "$root/build/example/examples/spectrogram" "$@"
    ;;
  ripples | calibrate)
    install_packages "${toolchain[@]}"
    target=$command build example
    exec "$root/build/example/examples/$command" "$@"
    ;;
  train)
    install_packages "${toolchain[@]}" libfast-float-dev
    target=train build example -DWEFT_COMPONENTS=csv
    exec "$root/build/example/examples/train" "$@"
    ;;
  convert)
    install_packages "${toolchain[@]}" "${components[@]}"
    target=convert build example -DWEFT_COMPONENTS=csv
    exec "$root/build/example/examples/convert" "$@"
    ;;
  classify | generate)
    install_packages "${toolchain[@]}" nlohmann-json3-dev libstb-dev
    weights=$(fetch_model "$([[ $command == classify ]] && echo resnet18 || echo distilgpt2)")
    target=$command build example
    exec "$root/build/example/examples/$command" "$weights" "$@"
    ;;
  test)
    install_packages "${toolchain[@]}" "${components[@]}" libstb-dev catch2 git gdb pkg-config python3-venv \
      libopenmpi-dev openmpi-bin qemu-user libopencv-core-dev pybind11-dev python3-dev
    install_python_peers "$root/build/python"
    preset=test
    if [[ $# -gt 0 && $1 != -* ]]; then preset=$1 && shift; fi
    build "$preset" "$@"
    exec ctest --test-dir "$root/build/$preset" --output-on-failure --no-tests=error --parallel 2 \
      --output-junit results.xml --test-output-size-passed 100000
    ;;
  bench)
    install_packages "${toolchain[@]}" libbenchmark-dev libeigen3-dev libfast-float-dev libkissfft-dev \
      nlohmann-json3-dev python3 python3-venv
    peers=${WEFT_PEERS:-$root/build/peers}
    install_peers "$peers"
    build bench -DCMAKE_PREFIX_PATH="$peers"
    exec "$peers/bin/python" "$root/bench/driver/run.py" --build "$root/build/bench" "$@"
    ;;
  csv-bench)
    install_packages "${toolchain[@]}" libbenchmark-dev libeigen3-dev libfast-float-dev \
      nlohmann-json3-dev python3-venv
    python3 -m venv "$root/build/csv-peers"
    "$root/build/csv-peers/bin/pip" install -q pandas pyarrow >&2
    target=csv_side build bench
    exec "$root/build/csv-peers/bin/python" "$root/bench/driver/csv_files.py" "$root/build/bench/bench/csv_side" "$@"
    ;;
  matrix)
    exec "$root/cmake/matrix.sh" "$@"
    ;;
  fuzz)
    install_packages libxsimd-dev "${components[@]}" clang libclang-rt-dev python3-venv
    install_python_peers "$root/build/python"
    mkdir -p "$root/build/fuzz"
    cd "$root/build/fuzz"
    "$root/build/python/bin/python" "$root/tests/fuzz/seeds.py"
    clang++ -std=c++20 -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
      -I "$root/include" "$root/tests/fuzz/readers.cpp" -lzip -o readers
    printf '%s\n' npy npz safetensors csv | xargs -P 4 -I {} env WEFT_FUZZ_FORMAT={} \
      ./readers {} -max_total_time="${1:-600}" -timeout=10 -malloc_limit_mb=256 -verbosity=0 \
      -print_funcs=0 -print_final_stats=1
    ;;
  gpu-bench)
    install_packages "${toolchain[@]}" nlohmann-json3-dev
    build gpu-bench
    exec python3 "$root/bench/driver/gpu.py" --build "$root/build/gpu-bench" "$@"
    ;;
  *)
    cat >&2 <<USAGE
usage: cmake/build.sh example [table.csv] [--sigma 3] [--out clean.csv]
       cmake/build.sh spectrogram [sound.npy] [--rate 8000] [--frame 256]
       cmake/build.sh ripples [--size 500] [--steps 300]
       cmake/build.sh train TABLE.csv [--label NAME] [--epochs 20]
       cmake/build.sh calibrate [--size 96] [--steps 60] [--noise 2]
       cmake/build.sh convert IN [OUT]
       cmake/build.sh classify PHOTO [--labels FILE]
       cmake/build.sh generate TOKEN... [--count 32] [--type bfloat16]
       cmake/build.sh test [PRESET] [CMAKE ARGUMENTS...]
       cmake/build.sh matrix [NAME...]
       cmake/build.sh fuzz [SECONDS]
       cmake/build.sh bench [--help]
       cmake/build.sh csv-bench [--help]
       cmake/build.sh gpu-bench [--help]
USAGE
    exit 2
    ;;
esac
