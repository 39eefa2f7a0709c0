name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: brew install catch2 dlpack eigen fast_float libzip ninja nlohmann-json xsimd
      - run: cmake --preset baseline -DWEFT_TEST_USAGE=OFF -DWEFT_BUILD_EXAMPLES=OFF
      - run: cmake --build --preset baseline
      - run: ctest --test-dir build/baseline --output-on-failure --parallel 2

  msvc:
    runs-on: windows-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: vcpkg install --triplet x64-windows catch2 dlpack eigen3 fast-float libiconv 'libzip[core]' nlohmann-json xsimd
      - run: >
          cmake -B build -DWEFT_BUILD_EXAMPLES=OFF -DWEFT_TEST_FLAGS=-arch:AVX2
          -DCMAKE_TOOLCHAIN_FILE="$VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake"
      - run: cmake --build build --config Release --parallel
      - run: ctest --test-dir build -C Release --output-on-failure --parallel 2
