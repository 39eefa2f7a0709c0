#pragma once

// The solvers on the CPU: which way each batch goes, and how threads share it.

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "weft/cpu/kernels/solvers/blocked.hpp"
#include "weft/cpu/kernels/solvers/orthogonal.hpp"
#include "weft/formula/pivots.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Which vectors a factorisation gives. Those that it does not give are empty.
enum class Vectors { none, thin, full };

template <class T, class D>
struct Solvers;

/// The sizes of a batch's matrices, with any right sides beside them.
template <class T>
struct Workload {
  /// Calls `bundled(group, bundles)` for each group if the matrices suit bundles, and otherwise
  /// `alone(number)` for each matrix. The choice never depends on the threads.
  template <class Bundled, class Alone>
  void run(const Bundled& bundled, const Alone& alone) const {
    constexpr std::int64_t lanes = bundle_lanes<T>;
    const bool fills_lanes = 2 * count >= lanes;
    if (rows > (fills_lanes ? tuning::most_bundled_rows : tuning::solver_leaf_rows) ||
        cols - rows > (fills_lanes ? tuning::most_bundled_columns : lanes)) {
      return share_matrices(work(1), [&](std::int64_t first, std::int64_t last) {
        for (; first < last; ++first) alone(first);
      });
    }
    parallel_for(ceil_div(count, lanes), work(1), [&](std::int64_t first, std::int64_t last) {
      const Scratch<Bundle<T>> bundles(rows, cols, runtime().allocate_scratch);
      for (std::int64_t at = first * lanes; at < last * lanes; at += lanes) {
        bundled(Group<T>{at, std::min(lanes, count - at)}, bundles);
      }
    });
  }

  /// Calls `body(solver, number)` for each matrix, with a solver for that many `columns` of
  /// vectors.
  template <class Solver, class Body>
  void run_solver(std::int64_t columns, const Body& body) const {
    constexpr std::int64_t slowness = 16;
    share_matrices(work(slowness), [&](std::int64_t first, std::int64_t last) {
      for (Solver solver(rows, cols, columns); first < last; ++first) body(solver, first);
    });
  }

  /// A very few large matrices are better taken in turn, each on all the threads.
  void share_matrices(std::int64_t all_work, RangeBody body) const {
    const bool takes_turns =
        2 * count <= num_threads() && std::min(rows, cols) >= tuning::least_rows_for_all_threads;
    parallel_for(count, takes_turns ? 0 : all_work, body);
  }

  /// As bytes moved.
  [[nodiscard]] std::int64_t work(std::int64_t slowness) const {
    const std::int64_t passes = 4 + std::min({rows, cols, std::int64_t{1024}}) / 4;
    return work_of(count * rows * cols, size_of<T> * passes * slowness);
  }

  std::int64_t count;
  std::int64_t rows;
  std::int64_t cols;
};

template <class T>
struct Solvers<T, Cpu> {
  using Values = Tensor<T>;
  using Real = RealOf<T>;
  using Bundles = Matrix<Bundle<T>>;

  /// This and `determinants` set any `doubt` if a matrix may have left the range, or is singular.
  static Values solve(const char* op, const Shape& shape, const Values& a, const Values& b,
                      FirstFault& fault, std::atomic<bool>* doubt = nullptr) {
    const auto bundled = [=](const Bundles& system, const Bundles& square, const Bundles& sides) {
      eliminate<T>(system);
      substitute<T>(square.turned(), sides.upside_down(), false);
      if (!note_doubt(doubt, may_have_left_range<T>(square, sides))) return bundle_lanes<T>;
      return first_singular_lane<T>(square);
    };
    const auto alone = [=](const Matrix<T>& matrix, const Matrix<T>& x) {
      const Padded factors(matrix);
      const Elimination<T> elimination(factors.matrix, x);
      substitute_blocks(factors.matrix, x, {.lower = true, .unit_diagonal = true});
      substitute_blocks(factors.matrix, x, {.lower = false});
      note_doubt(doubt, may_have_left_range(factors.matrix, x));
      return has_zero_on_diagonal(factors.matrix);
    };
    return solve_each(op, shape, a, b, fault, bundled, alone);
  }

  static Values solve_triangular(const char* op, const Shape& shape, const Values& a,
                                 const Values& b, linalg::TriangularOptions options,
                                 FirstFault& fault) {
    const auto bundled = [=](const Bundles& /*system*/, const Bundles& square,
                             const Bundles& sides) {
      substitute<T>(options.lower ? square : square.turned(),
                    options.lower ? sides : sides.upside_down(), options.unit_diagonal);
      return options.unit_diagonal ? bundle_lanes<T> : first_singular_lane<T>(square);
    };
    const auto alone = [=](const Matrix<T>& matrix, const Matrix<T>& x) {
      substitute_blocks(matrix, x, options);
      return !options.unit_diagonal && has_zero_on_diagonal(matrix);
    };
    return solve_each(op, shape, a, b, fault, bundled, alone);
  }

  static linalg::Slogdet<T> determinants(const char* op, const Values& a, bool takes_logs,
                                         std::atomic<bool>* doubt = nullptr) {
    linalg::Slogdet<T> result{one_for_each<T>(op, a),
                              takes_logs ? one_for_each<Real>(op, a) : Tensor<Real>()};
    const std::int64_t n = a.size(-1);
    const Matrices<T> matrices(a);
    const auto multiply = [&](std::int64_t number, bool is_negated, auto pivot) {
      PivotProduct<T> product(is_negated);
      for (std::int64_t k = 0; k < n; ++k) product.multiply(pivot(k));
      product.store(data_of(result.sign) + number,
                    takes_logs ? data_of(result.logabsdet) + number : nullptr);
    };
    const auto bundled = [&](Group<T> group, const Bundles& square) {
      group.load(square, matrices);
      const Reals<T> signs = eliminate<T>(square);
      note_doubt(doubt, may_have_left_range<T>(square, square.strip(0, 0)));
      for (std::int64_t lane = 0; lane < group.count; ++lane) {
        multiply(group.first + lane, lane_of<Real>(signs, lane) < 0,
                 [&](std::int64_t k) { return lane_of<T>(square(k, k), lane); });
      }
    };
    const auto alone = [&](std::int64_t number) {
      const Padded factors(matrices[number]);
      const Elimination<T> elimination(factors.matrix, factors.matrix.strip(0, 0));
      note_doubt(doubt, may_have_left_range(factors.matrix, factors.matrix.strip(0, 0)));
      multiply(number, elimination.has_odd_swaps(),
               [&](std::int64_t k) { return factors.matrix(k, k); });
    };
    workload_of(a).run(bundled, alone);
    return result;
  }

  static Values cholesky(const char* op, const Values& a, FirstFault& fault) {
    Values result = Access::allocate<T>(op, a.shape(), Cpu{});
    const Matrices<T> matrices(a);
    const auto bundled = [&](Group<T> group, const Bundles& square) {
      group.load(square, matrices);
      group.note(fault, cholesky_in_place<T>(square));
      group.store(data_of(result), square);
    };
    const auto alone = [&](std::int64_t number) {
      const Matrix<T> root = Matrices<T>(result)[number];
      copy(root, matrices[number]);
      if (!blocked_cholesky(root)) fault.note(number);
    };
    workload_of(a).run(bundled, alone);
    return result;
  }

  static linalg::Qr<T> qr(const char* op, const Values& a, Vectors vectors) {
    const std::int64_t k = columns_of(a, vectors == Vectors::none ? Vectors::thin : vectors);
    const std::int64_t columns = columns_of(a, vectors);
    linalg::Qr<T> result{one_for_each<T>(op, a, a.size(-2), columns),
                         one_for_each<T>(op, a, k, a.size(-1))};
    const Matrices<T> matrices(a);
    const Matrices<T> q(result.q);
    const Matrices<T> r(result.r);
    const auto factorise = [&](QrSolver<T>& solver, std::int64_t number) {
      solver.factorise(matrices[number], r[number]);
      if (columns > 0) solver.store_q(q[number]);
    };
    workload_of(a).template run_solver<QrSolver<T>>(columns, factorise);
    return result;
  }

  static linalg::Svd<T> svd(const char* op, const Values& a, Vectors vectors, FirstFault& fault) {
    const std::int64_t n = a.size(-1);
    const std::int64_t columns = columns_of(a, vectors);
    linalg::Svd<T> result{one_for_each<T>(op, a, a.size(-2), columns), one_for_each<Real>(op, a, n),
                          one_for_each<T>(op, a, std::min(columns, n), n)};
    const Matrices<T> matrices(a);
    const Matrices<T> u(result.u);
    const Matrices<T> vh(result.vh);
    const auto factorise = [&](SvdSolver<T>& solver, std::int64_t number) {
      if (!solver.factorise(matrices[number], data_of(result.s) + number * n))
        return fault.note(number);
      if (columns > 0) solver.store_vectors(u[number], vh[number]);
    };
    workload_of(a).template run_solver<SvdSolver<T>>(columns, factorise);
    return result;
  }

  static linalg::Eigh<T> eigh(const char* op, const Values& a, Vectors vectors, FirstFault& fault) {
    const std::int64_t n = a.size(-1);
    const std::int64_t columns = columns_of(a, vectors);
    linalg::Eigh<T> result{one_for_each<Real>(op, a, n), one_for_each<T>(op, a, n, columns)};
    const Matrices<T> matrices(a);
    const Matrices<T> eigenvectors(result.eigenvectors);
    const auto factorise = [&](EighSolver<T>& solver, std::int64_t number) {
      if (!solver.factorise(matrices[number], data_of(result.eigenvalues) + number * n))
        return fault.note(number);
      if (columns > 0) solver.store_vectors(eigenvectors[number]);
    };
    workload_of(a).template run_solver<EighSolver<T>>(columns, factorise);
    return result;
  }

 private:
  /// A copy whose rows are an odd number of cache lines apart, so that a column fits the cache.
  struct Padded {
    static constexpr std::int64_t line_bytes = 64;
    static constexpr std::int64_t line = line_bytes / size_of<T>;

    explicit Padded(const Matrix<T>& from)
        : room(from.rows, (ceil_div(from.cols, line) | 1) * line),
          matrix(room.strip(0, from.cols)) {
      copy(matrix, from);
    }

    Scratch<T> room;
    Matrix<T> matrix;
  };

  static bool note_doubt(std::atomic<bool>* doubt, bool is_doubtful) {
    if (is_doubtful && doubt != nullptr && !*doubt) *doubt = true;
    return is_doubtful;
  }

  /// How many vectors there are on the left.
  static std::int64_t columns_of(const Values& a, Vectors vectors) {
    if (vectors == Vectors::none) return 0;
    return vectors == Vectors::full ? a.size(-2) : std::min(a.size(-2), a.size(-1));
  }

  static Workload<T> workload_of(const Values& a) {
    return {count_of(a.shape()), a.size(-2), a.size(-1)};
  }

  /// `bundled` returns the first lane that is singular, and `alone` whether its matrix is.
  template <class Bundled, class Alone>
  static Values solve_each(const char* op, const Shape& shape, const Values& a, const Values& b,
                           FirstFault& fault, const Bundled& bundled, const Alone& alone) {
    Values result = Access::allocate<T>(op, shape, Cpu{});
    const std::int64_t n = shape[-2];
    const Matrices<T> matrices(a, shape);
    const Matrices<T> given(b, shape);
    const auto solve_group = [&](Group<T> group, const Bundles& system) {
      const Bundles square = system.strip(0, n);
      const Bundles sides = system.strip(n, system.cols);
      group.load(square, matrices);
      group.load(sides, given);
      group.note(fault, bundled(system, square, sides));
      group.store(data_of(result), sides);
    };
    const auto solve_one = [&](std::int64_t number) {
      const Matrix<T> x = Matrices<T>(result)[number];
      copy(x, given[number]);
      if (alone(matrices[number], x)) fault.note(number);
    };
    Workload<T>{count_of(shape), n, n + shape[-1]}.run(solve_group, solve_one);
    return result;
  }
};

}  // namespace weft::detail::dense::inline WEFT_ISA
