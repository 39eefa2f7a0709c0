// Matrix products. Its arguments are `weft`, `serial` (weft on one thread) or `eigen`, and n.

#include <weft/linalg.hpp>

#include "harness.hpp"

namespace bench {

void run_side(const std::vector<std::string>& arguments) {
  const std::int64_t n = std::stoll(arguments.at(1));
  const auto x = weft::from_data(uniform(Stream::x, n * n), {n, n}).clone();
  const auto y = weft::from_data(uniform(Stream::y, n * n), {n, n}).clone();
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Matrix a = Matrix::Map(x.data(), n, n);
  const Matrix b = Matrix::Map(y.data(), n, n);

  Suite suite;
  if (arguments[0] == "eigen") {
    suite.add("matmul", [&] { return Matrix(a * b); });
    suite.add("matmul_transposed", [&] { return Matrix(a * b.transpose()); });
  } else {
    if (arguments[0] == "serial") weft::set_num_threads(1);
    suite.add("matmul", [&] { return matmul(x, y); });
    suite.add("matmul_transposed", [&] { return matmul(x, y.transpose()); });
    suite.add("matmul_batched", [&] {
      return matmul(x.reshape({-1, 64, 64}), y.reshape({-1, 64, 64}));
    });
    suite.add("matmul_vector", [&] { return matmul(x, y.slice({0})); });
  }
  suite.run();
}

}  // namespace bench
