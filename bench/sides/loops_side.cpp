// Algorithms that loop over rows, columns or elements, with a few small ops in each turn. loops.py
// has their twins.

#include <cmath>
#include <weft/linalg.hpp>

#include "harness.hpp"

namespace bench {
namespace {

using Doubles = weft::Tensor<double>;
using Indices = weft::Tensor<std::int64_t>;
using weft::Slice;

const Slice whole;

/// Doolittle's LU factors, in one matrix, an element at a time.
Doubles doolittle(Doubles a) {
  const std::int64_t n = a.size(0);
  for (std::int64_t row = 0; row < n; ++row) {
    for (std::int64_t col = 0; col < n; ++col) {
      const Slice done(0, std::min(row, col));
      a.at({row, col}) -= dot(a[{row, done}], a[{done, col}]);
      if (col < row) a.at({row, col}) /= a(col, col);
    }
  }
  return a;
}

/// Gauss-Jordan elimination, a row at a time.
Doubles gauss_jordan(Doubles a) {
  const std::int64_t n = a.size(0);
  for (std::int64_t pivot = 0; pivot < n; ++pivot) {
    a.at(pivot) /= a(pivot, pivot);
    for (std::int64_t row = 0; row < n; ++row) {
      if (row != pivot) a.at(row) -= a(row, pivot) * a[pivot];
    }
  }
  return a;
}

/// Sweeps of the Gauss-Seidel method for a x = b.
Doubles gauss_seidel(const Doubles& a, const Doubles& b) {
  Doubles x = zeros_like(b);
  for (int sweep = 0; sweep < 50; ++sweep) {
    for (std::int64_t i = 0; i < x.size(); ++i) x.at(i) += (b(i) - dot(a[i], x)) / a(i, i);
  }
  return x;
}

/// A sweep of plane rotations that makes each pair of columns orthogonal.
Doubles jacobi_rotations(Doubles a) {
  for (std::int64_t p = 0; p < a.size(1); ++p) {
    for (std::int64_t q = 0; q < p; ++q) {
      const Doubles left = a[{whole, p}].clone();
      const Doubles right = a[{whole, q}].clone();
      const double gap = dot(left, left).item() - dot(right, right).item();
      const double angle = std::atan(2 * dot(left, right).item() / gap) / 2;
      a.at({whole, p}) = std::cos(angle) * left + std::sin(angle) * right;
      a.at({whole, q}) = std::cos(angle) * right - std::sin(angle) * left;
    }
  }
  return a;
}

/// The Levinson-Durbin recursion for the coefficients of a linear predictor.
Doubles levinson(const Doubles& correlations) {
  Doubles x = zeros_like(correlations);
  double error = 1;
  for (std::int64_t k = 0; k < x.size(); ++k) {
    const Slice known(0, k);
    const double rest = correlations(k) - dot(correlations[known].flip(0), x[known]).item();
    const double reflection = rest / error;
    x.at(known) -= reflection * x[known].flip(0);
    x.at(k) = reflection;
    error *= 1 - reflection * reflection;
  }
  return x;
}

/// Tridiagonal systems, one in each row, solved together a column at a time.
Doubles thomas(Doubles diagonal, Doubles x) {
  const std::int64_t n = x.size(1);
  for (std::int64_t j = 1; j < n; ++j) {
    diagonal.at({whole, j}) -= 1 / diagonal[{whole, j - 1}];
    x.at({whole, j}) += x[{whole, j - 1}] / diagonal[{whole, j - 1}];
  }
  x.at({whole, -1}) /= diagonal[{whole, -1}];
  for (std::int64_t j = n - 2; j >= 0; --j)
    x.at({whole, j}) = (x[{whole, j}] + x[{whole, j + 1}]) / diagonal[{whole, j}];
  return x;
}

/// Each node of a graph takes the mean of its neighbours, which are listed in compressed rows.
Doubles neighbour_means(const Indices& ends, const Indices& neighbours, const Doubles& values) {
  Doubles means = weft::empty<double>(ends.size());
  for (std::int64_t node = 0, start = 0; node < ends.size(); start = ends(node++))
    means.at(node) = mean(take(values, neighbours[Slice(start, ends(node))]));
  return means;
}

/// The scores of the likeliest paths through a hidden Markov model.
Doubles viterbi(const Doubles& transitions, const Doubles& emissions) {
  Doubles scores = emissions[0];
  for (std::int64_t t = 1; t < emissions.size(0); ++t)
    scores = max(transitions + scores, 1) + emissions[t];
  return scores;
}

}  // namespace

void run_side(const std::vector<std::string>& /*arguments*/) {
  const auto doubles = [](Stream stream, const weft::Shape& shape) {
    return cast<double>(weft::borrow(uniform(stream, weft::Layout(shape).size()).data(), shape));
  };
  const auto indices = [](Stream stream, std::int64_t limit, std::int64_t count) {
    return weft::borrow(below(stream, count, limit).data(), {count}).clone();
  };
  const auto dominant = [&](std::int64_t rows, std::int64_t cols) {
    const Doubles diagonal = weft::eye<double>(std::max(rows, cols)) * static_cast<double>(rows);
    return doubles(Stream::x, {rows, cols}) + diagonal[{Slice(0, rows), Slice(0, cols)}];
  };
  Suite suite;
  const auto add = [&](const char* name, auto program, auto... inputs) {
    suite.add(name, [=] { return program(inputs...); });
  };
  add("doolittle", doolittle, dominant(120, 120));
  add("gauss_jordan", gauss_jordan, dominant(100, 130));
  add("gauss_seidel", gauss_seidel, dominant(150, 150), doubles(Stream::y, {150}));
  add("jacobi_rotations", jacobi_rotations, dominant(90, 70));
  add("levinson", levinson, doubles(Stream::x, {500}) / 1000);
  add("thomas", thomas, doubles(Stream::x, {60, 900}) + 3, doubles(Stream::y, {60, 900}));
  add("neighbour_means", neighbour_means, cumsum(indices(Stream::k, 7, 5000) + 1),
      indices(Stream::l, 5000, 35000), doubles(Stream::x, {5000}));
  add("viterbi", viterbi, doubles(Stream::x, {6, 6}), doubles(Stream::y, {4000, 6}));
  suite.run();
}

}  // namespace bench
