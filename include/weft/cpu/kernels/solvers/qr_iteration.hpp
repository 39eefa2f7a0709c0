#pragma once

// The QR iteration, on a real matrix of one diagonal and the next.
//
// Elements are compared only with their neighbours and are never squared, so a small block keeps
// its digits beside a huge one.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "weft/cpu/kernels/solvers/rotations.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// A diagonal and the one beside it, which sweeps of rotations wear down to zeros.
class TwoDiagonals {
 public:
  explicit TwoDiagonals(std::int64_t n)
      : memory_(2, n), order_(1, n), main_(memory_.data), side_(memory_.data + n) {}

  /// The real parts of a matrix's diagonal, and of the one above it.
  template <class T>
  void load(const StridedMatrix<T>& a) {
    for (std::int64_t k = 0; k < a.cols; ++k) {
      main_[k] = std::real(a(k, k));
      side_[k] = k + 1 < a.cols ? std::real(a(k, k + 1)) : 0;
    }
  }

  /// Diagonalises a symmetric tridiagonal matrix. Returns whether the iteration converged.
  WEFT_NOINLINE bool find_eigenvalues(RotatedColumns& vectors) {
    vectors.reset();
    const auto splits = [&](std::int64_t k) { return splits_symmetric(k); };
    const auto sweep = [&](auto first, auto last) { sweep_symmetric(first, last, vectors); };
    const auto reverse = [&](auto first, auto last) { vectors.reverse(first, last); };
    if (!deflate(splits, sweep, reverse)) return false;
    vectors.flush();
    rank_by([](double value) { return value; });
    return true;
  }

  /// Diagonalises an upper bidiagonal matrix, whose singular values are the magnitudes of the
  /// values that are left.
  WEFT_NOINLINE bool find_singular_values(RotatedColumns& left, RotatedColumns& right) {
    left.reset();
    right.reset();
    // A reversed block is also transposed, so its left and right vectors change places. Until the
    // values are ranked, their order's memory says where.
    std::int64_t* const is_transposed = order_.data;
    std::fill_n(is_transposed, order_.cols, 0);
    const auto sweep = [&](std::int64_t first, std::int64_t last) {
      const bool swaps = is_transposed[first] != 0;
      sweep_bidiagonal(first, last, swaps ? right : left, swaps ? left : right);
    };
    const auto reverse = [&](std::int64_t first, std::int64_t last) {
      left.reverse(first, last);
      right.reverse(first, last);
      for (; first <= last; ++first) is_transposed[first] ^= 1;
    };
    if (!deflate([&](std::int64_t k) { return splits_bidiagonal(k); }, sweep, reverse))
      return false;
    left.flush();
    right.flush();
    rank_by([](double value) { return -std::abs(value); });
    return true;
  }

  /// The column of the vectors that goes with a value, in NumPy's order of values.
  [[nodiscard]] std::int64_t column(std::int64_t rank) const { return order_.data[rank]; }
  [[nodiscard]] double value(std::int64_t rank) const { return main_[column(rank)]; }

 private:
  static constexpr double epsilon = Limits<double>::epsilon();
  /// A block seldom takes this many sweeps to split.
  static constexpr std::int64_t usual_sweeps = 30;

  /// Sweeps the last block that has no negligible side element, until there is none.
  template <class Splits, class Sweep, class Reverse>
  bool deflate(const Splits& splits, const Sweep& sweep, const Reverse& reverse_vectors) {
    std::pair<std::int64_t, std::int64_t> block;
    floor_ = Limits<double>::min();
    for (std::int64_t last = memory_.cols - 1; last > 0;) {
      std::int64_t first = last;
      while (first > 0 && !splits(first - 1)) --first;
      if (first > 0) side_[first - 1] = 0;
      if (first == last) {
        --last;
        continue;
      }
      if (std::exchange(block, {first, last}) != std::pair(first, last)) {
        sweeps_ = 0;
        floor_ = Limits<double>::min();
        if (grows_downward(first, last)) {
          std::reverse(main_ + first, main_ + last + 1);
          std::reverse(side_ + first, side_ + last);
          reverse_vectors(first, last);
        }
      }
      // A block that will not split settles for digits that are right beside its largest element.
      const std::int64_t patience = usual_sweeps + 4 * (last - first);
      if (++sweeps_ > 2 * patience) return false;
      if (sweeps_ == patience) floor_ += epsilon * largest_in(first, last);
      sweep(first, last);
    }
    return true;
  }

  /// Beside a far larger neighbour, a side element moves the lesser eigenvalue by only its square
  /// over that neighbour.
  [[nodiscard]] bool splits_symmetric(std::int64_t k) const {
    const double side = std::abs(side_[k]);
    if (side <= floor_) return true;
    const double larger = std::max(std::abs(main_[k]), std::abs(main_[k + 1]));
    const double lesser = std::min(std::abs(main_[k]), std::abs(main_[k + 1]));
    return side <= epsilon * larger && side * (side / larger) <= epsilon * lesser;
  }

  [[nodiscard]] bool splits_bidiagonal(std::int64_t k) const {
    const double neighbour = std::min(std::abs(main_[k]), std::abs(main_[k + 1]));
    return std::abs(side_[k]) <= 2 * epsilon * neighbour + floor_;
  }

  /// A sweep keeps the digits of small elements only if it starts at the large ones.
  [[nodiscard]] bool grows_downward(std::int64_t first, std::int64_t last) const {
    constexpr double least_growth = 32;
    return (std::abs(main_[last]) + std::abs(side_[last - 1])) / least_growth >
           std::abs(main_[first]) + std::abs(side_[first]);
  }

  [[nodiscard]] double largest_in(std::int64_t first, std::int64_t last) const {
    double largest = std::abs(main_[last]);
    for (; first < last; ++first)
      largest = std::max(largest, std::max(std::abs(main_[first]), std::abs(side_[first])));
    return largest;
  }

  /// Wilkinson's shift: the eigenvalue of the last corner that is nearer its last element. A shift
  /// would swamp a far smaller row, so for a while such a row is left to sink to the end without
  /// one.
  [[nodiscard]] double symmetric_shift(std::int64_t first, std::int64_t last) const {
    constexpr double steepest = 0x1p-10;
    const double gap = (main_[last - 1] - main_[last]) / 2;
    const double corner = side_[last - 1];
    const double reach = gap + std::copysign(Rotation::of(gap, corner).length, gap);
    const double shift = main_[last] - corner * (corner / reach);
    for (std::int64_t k = first; k < last && sweeps_ < usual_sweeps; ++k) {
      if (std::abs(main_[k]) + std::abs(side_[k]) < steepest * std::abs(shift)) return 0;
    }
    return shift;
  }

  /// One QR step. The shift is explicit, since chasing a bulge takes small elements as differences
  /// of large ones.
  void sweep_symmetric(std::int64_t first, std::int64_t last, RotatedColumns& vectors) {
    const double shift = symmetric_shift(first, last);
    double pivot = main_[first] - shift;
    Rotation before{1, 0, 0};
    for (std::int64_t k = first; k < last; ++k) {
      const Rotation by = Rotation::of(pivot, side_[k]);
      const double above = before.cos * side_[k];
      const double next = main_[k + 1] - shift;
      if (k > first) side_[k - 1] = before.sin * by.length;
      main_[k] = before.cos * pivot + by.sin * (by.cos * above + by.sin * next) + shift;
      pivot = by.cos * next - by.sin * above;
      before = by;
      vectors.rotate(k, by);
    }
    side_[last - 1] = before.sin * pivot;
    main_[last] = before.cos * pivot + shift;
  }

  /// Golub and Kahan's sweep, shifted by the lesser singular value of the last corner.
  void sweep_bidiagonal(std::int64_t first, std::int64_t last, RotatedColumns& left,
                        RotatedColumns& right) {
    double least = std::abs(main_[first]);
    for (std::int64_t k = first; k <= last; ++k) {
      if (std::abs(main_[k]) <= floor_) main_[k] = 0;
      least = std::min(least, std::abs(main_[k]));
    }
    // The subtractions of a shifted sweep would blur a value that is this far below the largest.
    constexpr double steepest = 0x1p-20;
    const bool has_settled = floor_ > Limits<double>::min();
    if (least <= (has_settled ? 0 : steepest * largest_in(first, last)))
      return sweep_unshifted(first, last, left, right);

    const double upper = std::abs(main_[last - 1]);
    const double lower = std::abs(main_[last]);
    const double shift = 2 * upper *
                         (lower / (Rotation::of(upper + lower, side_[last - 1]).length +
                                   Rotation::of(upper - lower, side_[last - 1]).length));
    const double top = std::abs(main_[first]);
    double lead = top - shift;
    double bulge = side_[first] * (main_[first] / (top + shift));
    for (std::int64_t k = first; k < last; ++k) {
      const Rotation across = Rotation::of(lead, bulge);
      if (k > first) side_[k - 1] = across.length;
      const double side = across.cos * side_[k] - across.sin * main_[k];
      const double next = across.cos * main_[k + 1];
      const Rotation down =
          Rotation::of(across.cos * main_[k] + across.sin * side_[k], across.sin * main_[k + 1]);
      main_[k] = down.length;
      main_[k + 1] = down.cos * next - down.sin * side;
      lead = down.cos * side + down.sin * next;
      bulge = down.sin * side_[k + 1];
      side_[k + 1] *= down.cos;
      right.rotate(k, across);
      left.rotate(k, down);
    }
    side_[last - 1] = lead;
  }

  /// Demmel and Kahan's sweep, which subtracts nothing, and so takes a zero to the end exactly.
  void sweep_unshifted(std::int64_t first, std::int64_t last, RotatedColumns& left,
                       RotatedColumns& right) {
    Rotation across{1, 0, 0};
    Rotation down{1, 0, 0};
    for (std::int64_t k = first; k < last; ++k) {
      across = Rotation::of(main_[k] * across.cos, side_[k]);
      if (k > first) side_[k - 1] = down.sin * across.length;
      down = Rotation::of(down.cos * across.length, main_[k + 1] * across.sin);
      main_[k] = down.length;
      right.rotate(k, across);
      left.rotate(k, down);
    }
    side_[last - 1] = main_[last] * across.cos * down.sin;
    main_[last] *= across.cos * down.cos;
  }

  /// Sorts the values' numbers by a key. Ties keep their order.
  template <class Key>
  void rank_by(const Key& key) {
    std::iota(order_.data, order_.data + order_.cols, 0);
    std::sort(order_.data, order_.data + order_.cols, [&](std::int64_t a, std::int64_t b) {
      return std::pair(key(main_[a]), a) < std::pair(key(main_[b]), b);
    });
  }

  Scratch<double> memory_;
  Scratch<std::int64_t> order_;
  double* main_;
  double* side_;
  /// The magnitude up to which an element is taken for zero.
  double floor_ = 0;
  /// The sweeps since the current block last split.
  std::int64_t sweeps_ = 0;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
