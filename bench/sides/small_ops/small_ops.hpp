#pragma once

// What the families of the small ops share. Each family is a file that lists its calls in a
// `Family`, so main.cpp times whichever are linked to it.

#include <complex>
#include <cstdint>
#include <initializer_list>
#include <vector>
#include <weft/weft.hpp>

namespace bench {

using namespace weft;

/// The operands of the calls, for one count of elements and one layout.
struct Operands {
  /// Of shape [3], [3, 3] or [8, 8], with values from 0 up to 1.
  Tensor<double> x;
  Tensor<double> y;
  /// The target of writes, in the shape of `x`.
  Tensor<double> t;
  /// As many elements along one axis: in any order, and ascending.
  Tensor<double> v;
  Tensor<double> sorted;
  /// A positive definite matrix of 2, 3 or 8 rows, and one of its rows.
  Tensor<double> a;
  Tensor<double> b;
  /// As many vectors of three elements as the count fills.
  Tensor<double> points;
  /// The target of comparisons, in the shape of `a`.
  Tensor<bool> flags;
  /// `a` with a batch axis and a channel axis.
  Tensor<double> image;
  /// In the shape of `x`: complex numbers, bools, and indices into its last axis.
  Tensor<std::complex<double>> z;
  Tensor<bool> mask;
  Tensor<std::int64_t> index;
  /// The elements of `x` that `mask` picks.
  Tensor<double> picks;
  /// For the first axis of `x`: an index of each slice, and a mask.
  Tensor<std::int64_t> rows;
  Tensor<bool> kept;
  /// The coordinates of each element of `x`.
  Tensor<std::int64_t> places;
  /// A single 1.
  Tensor<double> one;
  /// The number of elements of `x`.
  std::int64_t n;
  Philox random;
};

struct Call {
  const char* text;
  void (*run)(Operands& operands);
};

struct Family {
  /// Adds the family to `all()`.
  Family(const char* family_name, std::initializer_list<Call> family_calls)
      : name(family_name), calls(family_calls) {
    all().push_back(this);
  }

  static std::vector<const Family*>& all() {
    static std::vector<const Family*> families;
    return families;
  }

  const char* name;
  std::vector<Call> calls;
};

inline constexpr auto multiply_add = [](auto x, auto y) { return x * y + x; };

/// Runs `call`, and makes the compiler build all of its result.
template <class F>
void keep_result(F call) {
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
  } else {
    const auto& result = call();
    asm volatile("" : : "r"(&result) : "memory");
  }
}

}  // namespace bench

/// A `Call` of an expression in the names of the `Operands`.
// clang-format off
#define WEFT_CALL(...)                                                                            \
  {#__VA_ARGS__, [](Operands& operands) {                                                         \
     keep_result([&operands]() -> decltype(auto) {                                                \
       [[maybe_unused]] auto& [x, y, t, v, sorted, a, b, points, flags, image, z, mask, index,    \
                               picks, rows, kept, places, one, n, random] = operands;             \
       return __VA_ARGS__;                                                                        \
     });                                                                                          \
   }}
// clang-format on
