#pragma once

// The ops that have a rule for their gradient, grouped as in grad/rules. Each tag picks the
// overload of `record` that takes the op's arguments. A primitive's own type may serve as a tag
// too.

#include "weft/backend/differentiated.hpp"

namespace weft::detail::rule {

/// A traced formula, with any reductions in it, and a part of one whose type is erased.
struct Formula {};
struct Sealed {};

struct Softmax {};
struct LogSoftmax {};
struct LogSumExp {};
template <class Combine>
struct Scan {};

struct Copy {};
struct Transfer {};
struct Join {};
struct RepeatAlong {};
struct Pad {};
struct Diagonal {};

/// Writes into a tensor, which these take by its address.
struct Set {};
struct Assign {};
struct At {};

struct Gather {};
template <class Combine>
struct Scatter {};
template <class Combine>
struct ScatterRows {};
struct Compact {};
struct Compress {};

struct Sort {};
struct Quantile {};
struct Bincount {};

struct Convolve {};
struct Gradient {};
struct RollingMean {};
template <class Combine>
struct RollingExtremum {};
struct RollingMedian {};

struct Product {};
struct Cross {};
struct Norm {};

struct Solve {};
struct SolveTriangular {};
struct Inverse {};
struct Determinant {};
struct PseudoInverse {};
struct LeastSquares {};

struct Cholesky {};
struct Qr {};
struct Eigh {};
struct Svd {};

struct ShiftSpectrum {};

struct Linear {};
struct Convolution {};
struct TransposedConvolution {};
struct Resample {};
struct Rotary {};
struct CrossEntropy {};

/// A primitive whose default is made of ordinary ops, which are differentiated in place of a
/// device's kernel.
struct ByDefault {};

}  // namespace weft::detail::rule
