#pragma once

// The arguments of the CPU's solvers. Each type here has an overload of `solver_kernel` in
// solvers/, and means what the primitive in primitives/solvers.hpp does. Results are row-major. No
// type here depends on an instruction set, so the library can take them.

#include "weft/backend/device.hpp"
#include "weft/primitives/solvers.hpp"

namespace weft::detail {

/// A null `b` stands for the identity, and a null `triangle` for the whole of `a`. `whole` has the
/// batch of `x`, and then two more axes.
template <class T>
struct SolveJob {
  Operand<const T> a;
  const Operand<const T>* b;
  const Triangle* triangle;
  T* x;
  const Shape& whole;
  SolverStatus& status;
};

/// If there is a place for `logs`, the `values` are the signs.
template <class T>
struct DeterminantJob {
  Operand<const T> a;
  T* values;
  RealOf<T>* logs;
  SolverStatus& status;
};

template <class T>
struct CholeskyJob {
  Operand<const T> a;
  Operand<T> factors;
  SolverStatus& status;
};

// In the jobs below, the shapes of the results say how many vectors are wanted, which may be none.

template <class T>
struct QrJob {
  Operand<const T> a;
  Operand<T> q;
  Operand<T> r;
};

template <class T>
struct SvdJob {
  Operand<const T> a;
  Operand<T> u;
  RealOf<T>* values;
  Operand<T> vh;
  SolverStatus& status;
};

template <class T>
struct EighJob {
  Operand<const T> a;
  RealOf<T>* values;
  Operand<T> vectors;
  SolverStatus& status;
};

}  // namespace weft::detail
