// Ops and short programs on small matrices. Its argument is n, the side of each matrix and the
// length of each vector, or "batches". small_eigen_side.cpp has the twins.

#include <weft/linalg.hpp>
#include <weft/linalg/solvers.hpp>

#include "harness.hpp"

namespace bench {
namespace {

using Doubles = weft::Tensor<double>;
using weft::Slice;

Doubles random_doubles(Stream stream, const weft::Shape& shape) {
  return cast<double>(weft::borrow(uniform(stream, weft::Layout(shape).size()).data(), shape));
}

/// One prediction and update of a Kalman filter. Returns the new covariance plus the new state.
Doubles kalman(const Doubles& state, const Doubles& covariance, const Doubles& motion,
               const Doubles& sensor, const Doubles& noise, const Doubles& reading) {
  const Doubles predicted = matmul(motion, state);
  const Doubles prior = matmul(matmul(motion, covariance), motion.transpose()) + covariance;
  const Doubles crossed = matmul(prior, sensor.transpose());
  const Doubles gain = matmul(crossed, weft::linalg::inv(matmul(sensor, crossed) + noise));
  const Doubles corrected = predicted + matmul(gain, reading - matmul(sensor, predicted));
  return prior - matmul(gain, matmul(sensor, prior)) + corrected;
}

/// One step of the classical Runge-Kutta method for x' = a x.
Doubles runge_kutta(const Doubles& a, const Doubles& x, double h) {
  const Doubles k1 = matmul(a, x);
  const Doubles k2 = matmul(a, x + h / 2 * k1);
  const Doubles k3 = matmul(a, x + h / 2 * k2);
  const Doubles k4 = matmul(a, x + h * k3);
  return x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
}

void run_batches() {
  constexpr std::int64_t count = 1000000;
  const Doubles matrices = random_doubles(Stream::x, {count, 3, 3});
  const Doubles others = random_doubles(Stream::y, {count, 3, 3});
  const Doubles vectors = random_doubles(Stream::row, {count, 3});
  Suite suite;
  suite.add("matrices_vectors", [&] { return matmul(matrices, vectors.unsqueeze(-1)); });
  suite.add("einsum", [&] { return weft::einsum("nij,nj->ni", matrices, vectors); });
  suite.add("matrices_matrices", [&] { return matmul(matrices, others); });
  suite.run();
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  if (arguments[0] == "batches") return run_batches();
  const std::int64_t n = std::stoll(arguments[0]);
  const std::int64_t half = (n + 1) / 2;
  const Doubles a = random_doubles(Stream::x, {n, n});
  const Doubles b = random_doubles(Stream::y, {n, n});
  const Doubles u = random_doubles(Stream::row, {n});
  const Doubles v = random_doubles(Stream::col, {n});
  const Doubles large = random_doubles(Stream::k, {2 * n, 2 * n});
  const Doubles positive = matmul(a, a.transpose()) + weft::eye<double>(n);
  const Doubles sensor = random_doubles(Stream::l, {half, n});
  const Doubles noise = weft::eye<double>(half);
  const Doubles reading = random_doubles(Stream::m, {half});
  const double scale = divisor();

  Suite suite;
  suite.add("add_vectors", [&] { return u + v; });
  suite.add("add", [&] { return a + b; });
  suite.add("scale", [&] { return a * scale; });
  suite.add("axpy", [&] { return scale * u + v; });
  suite.add("add_transposed", [&] { return a + b.transpose(); });
  suite.add("add_row", [&] { return a + u; });
  suite.add("add_block", [&] { return large[{Slice(1, n + 1), Slice(1, n + 1)}] + a; });
  suite.add("exp", [&] { return exp(a); });
  suite.add("transposed_copy", [&] { return a.transpose().clone(); });
  suite.add("update_row", [&] {
    Doubles result = a;
    result.at(1) -= scale * a[0];
    return result;
  });
  suite.add("sum", [&] { return sum(a); });
  suite.add("max", [&] { return max(a); });
  suite.add("sum_rows", [&] { return sum(a, 1); });
  suite.add("mean_cols", [&] { return mean(a, 0); });
  suite.add("dot", [&] { return dot(u, v); });
  suite.add("normalise", [&] { return u / norm(u); });
  suite.add("outer", [&] { return outer(u, v); });
  suite.add("matrix_vector", [&] { return matmul(a, u); });
  suite.add("affine", [&] { return matmul(a, u) + v; });
  suite.add("product", [&] { return matmul(a, b); });
  suite.add("product_transposed", [&] { return matmul(a, b.transpose()); });
  if (n == 3) suite.add("cross", [&] { return cross(u, v); });
  suite.add("inv", [&] { return weft::linalg::inv(positive); });
  suite.add("solve", [&] { return weft::linalg::solve(positive, u); });
  suite.add("det", [&] { return weft::linalg::det(positive); });
  suite.add("cholesky", [&] { return weft::linalg::cholesky(positive); });
  suite.add("runge_kutta", [&] { return runge_kutta(a, u, 1 / scale); });
  suite.add("kalman", [&] { return kalman(u, positive, a, sensor, noise, reading); });
  suite.run();
}

}  // namespace bench
