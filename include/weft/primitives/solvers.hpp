#pragma once

// The solvers. Each takes batches of matrices of `float`, `double` or complex numbers, with any
// strides and none of them empty, and returns row-major results. A kernel notes a matrix that it
// cannot take in its `status`. After that, only `Solve` must go on with the
// later matrices.

#include <atomic>
#include <cstdint>

#include "weft/core/element.hpp"
#include "weft/core/shape.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail {

/// The vectors that a factorisation gives. A result that it does not give is empty.
enum class Vectors { none, thin, full };

/// The part of a square matrix that a substitution reads.
struct Triangle {
  bool is_lower;
  bool has_unit_diagonal = false;
};

/// What a solver has found out about a batch. Any number of threads may add to it at once.
struct SolverStatus {
  static constexpr std::int64_t no_fault = Limits<std::int64_t>::max();

  WEFT_TAGGED void note_fault(std::int64_t matrix) {
    for (std::int64_t first = first_fault; matrix < first;) {
      if (first_fault.compare_exchange_weak(first, matrix)) return;
    }
  }

  /// The least number of a matrix that could not be taken.
  std::atomic<std::int64_t> first_fault{no_fault};
  /// False only if no elimination can have overflowed, or lost digits to underflow.
  std::atomic<bool> may_have_left_range{false};
};

inline namespace WEFT_ISA {
namespace primitive {

/// The base of the primitives below, which share one default.
struct Solver {
  const char* op;
  SolverStatus& status;
};

/// Takes `a` and `b`, which broadcast to the batch of `shape`, and returns the solutions in that
/// shape. A 1-D `b` is one column, whose axis the shape lacks, and with no `b` the solutions are
/// the inverses. A zero pivot is a fault, and leaves an infinity or NaN in its solution.
struct Solve : Solver {
  const Shape& shape;
};

/// `Solve` for one `triangle` of `a`, and always with a `b`.
struct SolveTriangular : Solver {
  const Shape& shape;
  Triangle triangle;
};

/// Returns a `Slogdet`, whose `sign` is the whole determinant unless the primitive `takes_logs`.
struct Determinant : Solver {
  bool takes_logs;
};

/// Returns the lower factors of the lower triangles. A matrix that is not positive definite is a
/// fault.
struct Cholesky : Solver {};

/// Returns a `Qr` with LAPACK's signs.
struct Qr : Solver {
  Vectors vectors;
};

/// Returns a thin `Qr` with any signs, which leaves a kernel free to cut a tall matrix into bands.
struct TallQr : Solver {
  Vectors vectors;
};

/// Returns the `Svd` of matrices with no more columns than rows. NaN and infinity are faults.
struct Svd : Solver {
  Vectors vectors;
};

/// Returns the `Eigh` of the lower triangles. NaN and infinity there are faults.
struct Eigh : Solver {
  Vectors vectors;
};

}  // namespace primitive
}  // namespace WEFT_ISA
}  // namespace weft::detail
