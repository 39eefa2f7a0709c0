#pragma once

// Bundles: a number for each lane. With a small matrix in each lane, one run of a textbook
// algorithm serves them all, and no loop is too short for a vector.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "weft/cpu/kernels/solvers/matrix.hpp"
#include "weft/cpu/simd/simd.hpp"
#include "weft/formula/functors/complex.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Two registers hide each other's latency.
template <class T>
inline constexpr int bundle_lanes = 2 * register_lanes<RealOf<T>>;

template <class T>
using Reals = Pack<RealOf<T>, bundle_lanes<T>>;

template <class T>
using Bundle = std::conditional_t<ComplexElement<T>, Parts<Reals<T>>, Reals<T>>;

template <class T>
WEFT_HOST_INLINE T lane_of(const Bundle<T>& bundle, std::int64_t lane) {
  if constexpr (ComplexElement<T>) {
    return {lane_of<RealOf<T>>(bundle.re, lane), lane_of<RealOf<T>>(bundle.im, lane)};
  } else {
    T value;
    std::memcpy(&value, reinterpret_cast<const std::byte*>(&bundle) + lane * size_of<T>, sizeof(T));
    return value;
  }
}

template <class T>
WEFT_HOST_INLINE void set_lane(Bundle<T>& bundle, std::int64_t lane, T value) {
  if constexpr (ComplexElement<T>) {
    set_lane(bundle.re, lane, value.real());
    set_lane(bundle.im, lane, value.imag());
  } else {
    std::memcpy(reinterpret_cast<std::byte*>(&bundle) + lane * size_of<T>, &value, sizeof(T));
  }
}

/// A number in every lane. A bundle stays as it is.
template <class V>
WEFT_HOST_INLINE auto spread(const V& value) {
  if constexpr (ComplexElement<V>) {
    return Bundle<V>{value.real(), value.imag()};
  } else if constexpr (FloatElement<V>) {
    return Bundle<V>(value);
  } else {
    return value;
  }
}

// Arithmetic on real and on complex bundles.

/// Unlike `mul_add`, it never asks at run time what the library does.
template <FloatLanes V>
WEFT_HOST_INLINE void add_product(V& sum, const V& a, const V& b) {
  if constexpr (has_fma) {
    sum = Fma{}(a, b, sum);
  } else {
    sum = a * b + sum;
  }
}

template <class V>
WEFT_HOST_INLINE void add_product(Parts<V>& sum, const Parts<V>& a, const Parts<V>& b) {
  add_product(sum.re, a.re, b.re);
  add_product(sum.re, Negate{}(a.im), b.im);
  add_product(sum.im, a.re, b.im);
  add_product(sum.im, a.im, b.re);
}

/// With `Conjugates`, the negative of the conjugate.
template <bool Conjugates = false, FloatLanes V>
WEFT_HOST_INLINE V negated(const V& a) {
  return Negate{}(a);
}

template <bool Conjugates = false, class V>
WEFT_HOST_INLINE Parts<V> negated(const Parts<V>& z) {
  return {Negate{}(z.re), Conjugates ? z.im : Negate{}(z.im)};
}

/// What pivots are chosen by. For a complex number it is LAPACK's measure, which takes no root.
template <FloatLanes V>
WEFT_HOST_INLINE V pivot_size(const V& a) {
  return Abs{}(a);
}

template <class V>
WEFT_HOST_INLINE V pivot_size(const Parts<V>& z) {
  return Abs{}(z.re) + Abs{}(z.im);
}

/// Whether a pivot of that `size` is the better. NaN is the best, so that it reaches the result
/// and is not taken for a column of zeros.
template <FloatLanes V>
WEFT_HOST_INLINE auto is_better_pivot(const V& size, const V& best) {
  return (!(size <= best)) & (best == best);
}

/// The first lane in which a test holds, or else the number of lanes.
template <class T, class Test>
WEFT_HOST_INLINE int first_lane(const Test& test) {
  if (!any_lane(test)) return bundle_lanes<T>;
  const Reals<T> flags = choose(test, Reals<T>(1), Reals<T>(0));
  int lane = 0;
  while (lane_of<RealOf<T>>(flags, lane) == 0) ++lane;
  return lane;
}

/// Up to a bundle of elements that lie `stride` apart. Spare lanes get zeros.
template <class T>
WEFT_HOST_INLINE void load_run(Bundle<T>& to, const T* from, std::int64_t stride,
                               std::int64_t count) {
  if constexpr (!ComplexElement<T>) {
    if (count == bundle_lanes<T> && stride == 1) return void(to = Bundle<T>::load(from));
  }
  if (count < bundle_lanes<T>) to = spread(T{});
  for (std::int64_t lane = 0; lane < count; ++lane) set_lane(to, lane, from[lane * stride]);
}

template <class T>
WEFT_HOST_INLINE void store_run(T* to, const Bundle<T>& from, std::int64_t count) {
  if constexpr (!ComplexElement<T>) {
    if (count == bundle_lanes<T>) return from.store(to);
  }
  for (std::int64_t lane = 0; lane < count; ++lane) to[lane] = lane_of<T>(from, lane);
}

/// The matrices of a batch that share bundles.
template <class T>
struct Group {
  /// Spare lanes repeat the last matrix, so they meet no fault that it does not.
  void load(const Matrix<Bundle<T>> to, const Matrices<T>& batch) const {
    std::array<const T*, bundle_lanes<T>> starts;
    for (std::size_t lane = 0; lane < starts.size(); ++lane) {
      starts[lane] = batch[first + std::min(static_cast<std::int64_t>(lane), count - 1)].data;
    }
    const Matrix<T> from = batch[first];
    for (std::int64_t row = 0; row < to.rows; ++row) {
      for (std::int64_t col = 0; col < to.cols; ++col) {
        Bundle<T>& bundle = to(row, col);
        const std::int64_t offset = row * from.row_stride + col * from.col_stride;
        if (count == 1) {
          bundle = spread(from.data[offset]);
          continue;
        }
        WEFT_UNROLL
        for (unsigned lane = 0; lane < bundle_lanes<T>; ++lane) {
          set_lane(bundle, lane, starts[lane][offset]);
        }
      }
    }
  }

  /// To its places in a row-major batch.
  void store(T* batch, const Matrix<Bundle<T>> from) const {
    const std::int64_t size = from.rows * from.cols;
    const std::int64_t lanes = count;
    T* to = batch + first * size;
    for (std::int64_t row = 0; row < from.rows; ++row) {
      for (std::int64_t col = 0; col < from.cols; ++col, ++to) {
        const Bundle<T>& bundle = from(row, col);
        WEFT_UNROLL_BY_FOUR
        for (std::int64_t lane = 0; lane < lanes; ++lane)
          to[lane * size] = lane_of<T>(bundle, lane);
      }
    }
  }

  void note(FirstFault& fault, int lane) const {
    if (lane < count) fault.note(first + lane);
  }

  std::int64_t first;
  std::int64_t count;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
