#pragma once

// What the sides with whole programs share: the inputs, and the choice of eager or lazy evaluation.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <weft/lazy.hpp>
#include <weft/weft.hpp>

#include "harness.hpp"

namespace bench {

using Floats = weft::Tensor<float>;
using Doubles = weft::Tensor<double>;
using Indices = weft::Tensor<std::int64_t>;

inline Floats floats(Stream stream, const weft::Shape& shape) {
  return weft::from_data(uniform(stream, weft::Layout(shape).size()), shape).clone();
}

inline Doubles doubles(Stream stream, const weft::Shape& shape) {
  return cast<double>(floats(stream, shape));
}

inline Indices indices(Stream stream, std::int64_t limit, const weft::Shape& shape) {
  return weft::from_data(below(stream, weft::Layout(shape).size(), limit), shape).clone();
}

/// A suite whose programs run inside `weft::lazily` if the side's first argument is "lazily".
class Programs {
 public:
  explicit Programs(const std::vector<std::string>& arguments)
      : lazy_(arguments.front() == "lazily") {}

  template <class Program, class... Inputs>
  void add(const char* name, Program program, Inputs... inputs) {
    const auto call = [=] { return program(inputs...); };
    suite_.add(name, [call, lazy = lazy_] { return lazy ? weft::lazily(call) : call(); });
  }

  void run(const std::function<void()>& reset = [] {}) { suite_.run(reset); }

 private:
  Suite suite_;
  bool lazy_;
};

}  // namespace bench
