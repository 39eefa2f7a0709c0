#pragma once

// Inputs and a clock for weft on a GPU.

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <string>
#include <weft/cuda.hpp>

#include "random_bits.hpp"

namespace bench {

using weft::Cuda;

struct Maker {
  template <class T>
  static weft::Tensor<T, Cuda> integers(Stream stream, const weft::Shape& shape,
                                        std::int64_t limit) {
    const auto draw = [&](auto i) { return cast<T>(random_bits(stream, i) * limit >> 24); };
    return fuse(draw,
                weft::arange<std::uint64_t>(weft::Layout(shape).size(), Cuda{}).reshape(shape));
  }

  static weft::Tensor<float, Cuda> floats(Stream stream, const weft::Shape& shape) {
    return integers<float>(stream, shape, 1 << 24) * 0x1p-24F;
  }
};

/// Adds up a tensor with a weight for each place. Other kinds of result overload this.
template <class Result>
double checksum(const Result& result) {
  const auto flat = result.flatten();
  const auto weighted = [](auto value, auto i) {
    return cast<double>(value) * cast<double>(i % 1009 + 1);
  };
  return fuse_sum(weighted, flat, weft::arange<int>(flat.size(), Cuda{})).item();
}

/// Times each case as it is added, in the way that gpu_timing.py times PyTorch's. A line has the
/// case, its microseconds, its checksum and the microseconds of its first call.
struct Timer {
  template <class Op>
  static double microseconds(Op op, int calls) {
    Cuda{}.synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) static_cast<void>(op());
    Cuda{}.synchronize();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           calls;
  }

  template <class Op>
  static void add(const std::string& name, Op op) {
    const double first = microseconds(op, 1);
    const double total = checksum(op());
    const int calls = std::max(3, static_cast<int>(20000 / microseconds(op, 3)));
    std::array<double, 5> times{};
    for (double& time : times) time = microseconds(op, calls);
    std::sort(times.begin(), times.end());
    std::cout.precision(17);
    std::cout << name << ' ' << times[times.size() / 2] << ' ' << total << ' ' << first
              << std::endl;
  }
};

}  // namespace bench
