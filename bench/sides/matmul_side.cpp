// Matrix products of each kind of shape. Its argument is `weft`, `serial` (weft on one thread) or
// `eigen`. products.py lists the same cases.

#include <weft/interop/eigen.hpp>
#include <weft/linalg.hpp>

#include "harness.hpp"

namespace bench {
namespace {

template <class T = float>
weft::Tensor<T> matrix(Stream stream, const weft::Shape& shape) {
  return cast<T>(weft::from_data(uniform(stream, weft::Layout(shape).size()), shape));
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  constexpr int n = 1024;
  const auto x = matrix(Stream::x, {n, n});
  const auto y = matrix(Stream::y, {n, n});
  Suite suite;
  if (arguments.at(0) == "eigen") {
    using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const Matrix a = Matrix::Map(x.data(), n, n);
    const Matrix b = Matrix::Map(y.data(), n, n);
    suite.add("square", [&] { return Matrix(a * b); });
    suite.add("square_transposed", [&] { return Matrix(a * b.transpose()); });
    return suite.run();
  }

  if (arguments[0] == "serial") weft::set_num_threads(1);
  const auto add = [&](const char* name, const auto& a, const auto& b) {
    suite.add(name, [=] { return matmul(a, b); });
  };
  const auto big = matrix(Stream::y, {4096, 4096});
  const auto table = matrix<double>(Stream::x, {4000, 500});
  add("square", x, y);
  add("square_transposed", x, y.transpose());
  add("square_f64", cast<double>(x), cast<double>(y));
  add("square_256", matrix(Stream::x, {256, 256}), matrix(Stream::y, {256, 256}));
  add("matrix_vector", big, matrix(Stream::x, {4096}));
  add("vector_matrix", matrix(Stream::x, {4096}), big);
  add("eight_rows", matrix(Stream::x, {8, 4096}), big);
  add("linear_16_rows", matrix(Stream::x, {16, 384}), matrix(Stream::y, {1536, 384}).transpose());
  add("linear_2048_rows", matrix(Stream::x, {2048, 384}),
      matrix(Stream::y, {1536, 384}).transpose());
  add("gram_f64", table.transpose(), table);
  add("tall", matrix(Stream::x, {100000, 16}), matrix(Stream::y, {16, 32}));
  add("points", matrix(Stream::x, {1000000, 3}), matrix(Stream::y, {3, 3}));
  add("batch_of_64", matrix(Stream::x, {256, 64, 64}), matrix(Stream::y, {256, 64, 64}));
  add("batch_of_4", matrix(Stream::x, {200000, 4, 4}), matrix(Stream::y, {200000, 4, 4}));
  suite.run();
}

}  // namespace bench
