// The cases of small_side.cpp in Eigen, with sizes that are known only at run time. Its argument
// is n, or "batches".

#include <Eigen/Dense>
#include <span>

#include "harness.hpp"

namespace bench {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

Matrix doubles(Stream stream, Index rows, Index cols) {
  const std::vector<float> values = uniform(stream, rows * cols);
  using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return RowMajor::Map(values.data(), rows, cols).cast<double>();
}

Matrix kalman(const Vector& state, const Matrix& covariance, const Matrix& motion,
              const Matrix& sensor, const Matrix& noise, const Vector& reading) {
  const Vector predicted = motion * state;
  const Matrix prior = motion * covariance * motion.transpose() + covariance;
  const Matrix crossed = prior * sensor.transpose();
  const Matrix gain = crossed * (sensor * crossed + noise).inverse();
  const Vector corrected = predicted + gain * (reading - sensor * predicted);
  return (prior - gain * (sensor * prior)).rowwise() + corrected.transpose();
}

Vector runge_kutta(const Matrix& a, const Vector& x, double h) {
  const Vector k1 = a * x;
  const Vector k2 = a * (x + h / 2 * k1);
  const Vector k3 = a * (x + h / 2 * k2);
  const Vector k4 = a * (x + h * k3);
  return x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
}

/// Loops over fixed sizes. The results go to memory that is already warm.
void run_batches() {
  constexpr Index count = 1000000;
  using Fixed = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
  const Vector matrices = doubles(Stream::x, 9 * count, 1);
  const Vector others = doubles(Stream::y, 9 * count, 1);
  const Vector vectors = doubles(Stream::row, 3 * count, 1);
  Vector results(9 * count);
  const auto times = [&]<class Factor>(const Vector& factors, Factor /*model*/) {
    constexpr Index size = Factor::SizeAtCompileTime;
    for (Index i = 0; i < count; ++i) {
      Factor::Map(&results[size * i]).noalias() =
          Fixed::Map(matrices.data() + 9 * i) * Factor::Map(factors.data() + size * i);
    }
    return std::span<const double>(results.data(), size * count);
  };
  Suite suite;
  for (const char* name : {"matrices_vectors", "einsum"})
    suite.add(name, [&] { return times(vectors, Eigen::Vector3d()); });
  suite.add("matrices_matrices", [&] { return times(others, Fixed()); });
  suite.run();
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  if (arguments[0] == "batches") return run_batches();
  const Index n = std::stol(arguments[0]);
  const Index half = (n + 1) / 2;
  const Matrix a = doubles(Stream::x, n, n);
  const Matrix b = doubles(Stream::y, n, n);
  const Vector u = doubles(Stream::row, n, 1);
  const Vector v = doubles(Stream::col, n, 1);
  const Matrix large = doubles(Stream::k, 2 * n, 2 * n);
  const Matrix positive = a * a.transpose() + Matrix::Identity(n, n);
  const Matrix sensor = doubles(Stream::l, half, n);
  const Matrix noise = Matrix::Identity(half, half);
  const Vector reading = doubles(Stream::m, half, 1);
  const double scale = divisor();

  Suite suite;
  suite.add("add_vectors", [&] { return Vector(u + v); });
  suite.add("add", [&] { return Matrix(a + b); });
  suite.add("scale", [&] { return Matrix(a * scale); });
  suite.add("axpy", [&] { return Vector(scale * u + v); });
  suite.add("add_transposed", [&] { return Matrix(a + b.transpose()); });
  suite.add("add_row", [&] { return Matrix(a.rowwise() + u.transpose()); });
  suite.add("add_block", [&] { return Matrix(large.block(1, 1, n, n) + a); });
  suite.add("exp", [&] { return Matrix(a.array().exp()); });
  suite.add("transposed_copy", [&] { return Matrix(a.transpose()); });
  suite.add("update_row", [&] {
    Matrix result = a;
    result.row(1) -= scale * a.row(0);
    return result;
  });
  suite.add("sum", [&] { return a.sum(); });
  suite.add("max", [&] { return a.maxCoeff(); });
  suite.add("sum_rows", [&] { return Vector(a.rowwise().sum()); });
  suite.add("mean_cols", [&] { return Vector(a.colwise().mean()); });
  suite.add("dot", [&] { return u.dot(v); });
  suite.add("normalise", [&] { return Vector(u / u.norm()); });
  suite.add("outer", [&] { return Matrix(u * v.transpose()); });
  suite.add("matrix_vector", [&] { return Vector(a * u); });
  suite.add("affine", [&] { return Vector(a * u + v); });
  suite.add("product", [&] { return Matrix(a * b); });
  suite.add("product_transposed", [&] { return Matrix(a * b.transpose()); });
  // Eigen has `cross` only for fixed sizes.
  if (n == 3) suite.add("cross", [&] { return Vector(u.head<3>().cross(v.head<3>())); });
  suite.add("inv", [&] { return Matrix(positive.inverse()); });
  suite.add("solve", [&] { return Vector(positive.partialPivLu().solve(u)); });
  suite.add("det", [&] { return positive.determinant(); });
  suite.add("cholesky", [&] { return Matrix(positive.llt().matrixL()); });
  suite.add("runge_kutta", [&] { return runge_kutta(a, u, 1 / scale); });
  suite.add("kalman", [&] { return kalman(u, positive, a, sensor, noise, reading); });
  suite.run();
}

}  // namespace bench
