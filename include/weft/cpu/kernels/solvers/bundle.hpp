#pragma once

// A bundle is a real or complex number for each lane. With a small matrix in each lane, one run of
// a textbook algorithm serves them all, and no loop is too short for a vector. A matrix that comes
// alone runs the same code on bundles of one lane.

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "weft/cpu/kernels/solvers/batch.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Two registers hide each other's latency.
template <class T>
inline constexpr int bundle_lanes = 2 * register_lanes<RealOf<T>>;

template <class T, class Reals>
using BundleOf = std::conditional_t<ComplexElement<T>, Parts<Reals>, Reals>;

template <class T>
using Bundle = BundleOf<T, Pack<RealOf<T>, bundle_lanes<T>>>;

template <class T>
using SingleBundle = BundleOf<T, Lane<RealOf<T>>>;

template <class B>
struct BundleTypes {
  using Reals = B;
  using Number = ValueOf<B>;
};

template <class V>
struct BundleTypes<Parts<V>> {
  using Reals = V;
  using Number = std::complex<ValueOf<V>>;
};

/// A real number for each lane of the bundle `B`.
template <class B>
using RealsOf = typename BundleTypes<B>::Reals;

template <class B>
using NumberOf = typename BundleTypes<B>::Number;

template <class B>
inline constexpr int lanes_in = sizeof(B) / sizeof(NumberOf<B>);

template <class B>
WEFT_HOST_INLINE NumberOf<B> lane_of(const B& bundle, std::int64_t lane) {
  using T = NumberOf<B>;
  if constexpr (ComplexElement<T>) {
    return {lane_of(bundle.re, lane), lane_of(bundle.im, lane)};
  } else if constexpr (Packed<B>) {
    T value;
    std::memcpy(&value, reinterpret_cast<const std::byte*>(&bundle) + lane * size_of<T>, sizeof(T));
    return value;
  } else {
    return bundle.value;
  }
}

template <class B>
WEFT_HOST_INLINE void set_lane(B& bundle, std::int64_t lane, NumberOf<B> value) {
  using T = NumberOf<B>;
  if constexpr (ComplexElement<T>) {
    set_lane(bundle.re, lane, value.real());
    set_lane(bundle.im, lane, value.imag());
  } else if constexpr (Packed<B>) {
    std::memcpy(reinterpret_cast<std::byte*>(&bundle) + lane * size_of<T>, &value, sizeof(T));
  } else {
    bundle = value;
  }
}

/// A number in every lane of a `B`. A `B` stays as it is.
template <class B, class V>
WEFT_HOST_INLINE B splat(const V& value) {
  if constexpr (std::is_same_v<V, B>) {
    return value;
  } else if constexpr (ComplexElement<NumberOf<B>>) {
    return {NumberOf<B>(value).real(), NumberOf<B>(value).imag()};
  } else {
    return static_cast<NumberOf<B>>(value);
  }
}

template <FloatLanes V>
WEFT_HOST_INLINE void add_product(V& sum, const V& a, const V& b) {
  sum = mul_add(a, b, sum);
}

template <class V>
WEFT_HOST_INLINE void add_product(Parts<V>& sum, const Parts<V>& a, const Parts<V>& b) {
  add_product(sum.re, a.re, b.re);
  add_product(sum.re, Negate{}(a.im), b.im);
  add_product(sum.im, a.re, b.im);
  add_product(sum.im, a.im, b.re);
}

/// The negative, or with `Conjugates` the negative of the conjugate.
template <bool Conjugates = false, FloatLanes V>
WEFT_HOST_INLINE V negated(const V& a) {
  return Negate{}(a);
}

template <bool Conjugates = false, class V>
WEFT_HOST_INLINE Parts<V> negated(const Parts<V>& z) {
  return {Negate{}(z.re), Conjugates ? z.im : Negate{}(z.im)};
}

template <FloatLanes V>
WEFT_HOST_INLINE V quotient(const V& a, const V& b) {
  return a / b;
}

/// A complex division is long, so all the solvers call one copy.
template <class V>
WEFT_NOINLINE Parts<V> quotient(const Parts<V>& a, const Parts<V>& b) {
  return a / b;
}

/// The size by which pivots are chosen. For a complex number it is LAPACK's, which takes no root.
template <FloatLanes V>
WEFT_HOST_INLINE V pivot_size(const V& a) {
  return Abs{}(a);
}

template <class V>
WEFT_HOST_INLINE V pivot_size(const Parts<V>& z) {
  return Abs{}(z.re) + Abs{}(z.im);
}

/// The first lane of a `B` in which a test holds, or else the number of lanes.
template <class B, class Test>
WEFT_HOST_INLINE int first_lane(const Test& test) {
  if (!any_lane(test)) return lanes_in<B>;
  const RealsOf<B> flags = choose(test, RealsOf<B>(1), RealsOf<B>(0));
  int lane = 0;
  while (lane_of(flags, lane) == 0) ++lane;
  return lane;
}

/// Loads up to a bundle of elements that lie `stride` apart. Spare lanes get zeros.
template <class T>
WEFT_HOST_INLINE void load_run(Bundle<T>& to, const T* from, std::int64_t stride,
                               std::int64_t count) {
  if constexpr (!ComplexElement<T>) {
    if (count == bundle_lanes<T> && stride == 1) return void(to = Bundle<T>::load(from));
  }
  if (count < bundle_lanes<T>) to = splat<Bundle<T>>(T{});
  for (std::int64_t lane = 0; lane < count; ++lane) set_lane(to, lane, from[lane * stride]);
}

template <class T>
WEFT_HOST_INLINE void store_run(T* to, const Bundle<T>& from, std::int64_t count) {
  if constexpr (!ComplexElement<T>) {
    if (count == bundle_lanes<T>) return from.store(to);
  }
  for (std::int64_t lane = 0; lane < count; ++lane) to[lane] = lane_of(from, lane);
}

/// The `count` matrices from the `first` of a batch, which share bundles of type `B`.
template <class B>
struct Group {
  using T = NumberOf<B>;

  /// Rows of bundles are dense. Spare lanes repeat the last matrix, so they meet no fault that it
  /// does not.
  void load(const StridedMatrix<B> to, const Matrices<const T>& batch) const {
    const StridedMatrix<const T> from = batch[first];
    if (lanes_in<B> == 1 && to.row_stride == to.cols &&
        from == row_major(from.data, to.rows, to.cols))
      return copy_run(to.bytes(), from.bytes(), to.rows * to.cols * size_of<T>);
    std::array<const T*, lanes_in<B>> starts{from.data};
    for (unsigned lane = 1; lane < lanes_in<B>; ++lane)
      starts[lane] = lane < count ? batch[first + lane].data : starts[lane - 1];
    for (std::int64_t row = 0; row < to.rows; ++row) {
      B* const bundles = to.at(row, 0);
      std::int64_t offset = row * from.row_stride;
      for (std::int64_t col = 0; col < to.cols; step_scalar(col), offset += from.col_stride) {
        WEFT_UNROLL
        for (unsigned lane = 0; lane < lanes_in<B>; ++lane)
          set_lane(bundles[col], lane, starts[lane][offset]);
      }
    }
  }

  /// Writes the matrices to their places in a row-major batch.
  void store(T* batch, const StridedMatrix<B> from) const {
    const std::int64_t size = from.rows * from.cols;
    const std::int64_t lanes = lanes_in<B> == 1 ? 1 : count;
    T* to = batch + first * size;
    if (lanes_in<B> == 1 && from.row_stride == from.cols)
      return copy_run(reinterpret_cast<std::byte*>(to), from.bytes(), size * size_of<T>);
    for (std::int64_t row = 0; row < from.rows; ++row) {
      for (std::int64_t col = 0; col < from.cols; step_scalar(col), ++to) {
        const B& bundle = from.at(row, 0)[col];
        WEFT_UNROLL_BY_FOUR
        for (std::int64_t lane = 0; lane < lanes; ++lane) to[lane * size] = lane_of(bundle, lane);
      }
    }
  }

  std::int64_t first;
  std::int64_t count;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
