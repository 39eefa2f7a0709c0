// Batches of small matrices, and large single ones. Its argument is `weft` or `serial` (weft on one
// thread). solvers.py lists the same cases.

#include <weft/linalg/solvers.hpp>

#include "harness.hpp"

namespace bench {
namespace {

using Matrices = weft::Tensor<double>;

Matrices noise(Stream stream, const weft::Shape& shape) {
  return cast<double>(weft::from_data(uniform(stream, weft::Layout(shape).size()), shape));
}

/// Well conditioned, but only if rows are swapped.
Matrices regular(std::int64_t count, std::int64_t n) {
  return noise(Stream::x, {count, n, n}) / n + weft::eye<double>(n).flip(0);
}

Matrices definite(std::int64_t count, std::int64_t n) {
  const Matrices a = noise(Stream::x, {count, n, n});
  return (a + a.transpose()) / n + weft::eye<double>(n) * 2;
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  namespace linalg = weft::linalg;
  if (arguments.at(0) == "serial") weft::set_num_threads(1);
  Suite suite;
  // A case is named by its op, and by the count and the shape of its matrices.
  const auto add = [&](const std::string& op, const Matrices& a, auto f) {
    std::string name = op;
    for (const std::int64_t size : a.shape()) name.append("_").append(std::to_string(size));
    suite.add(name.c_str(), [=] { return f(a); });
  };
  using Sizes = std::initializer_list<std::pair<std::int64_t, std::int64_t>>;
  for (const auto& [count, n] :
       Sizes{{100000, 4}, {2000, 16}, {100, 64}, {1, 4}, {1, 100}, {1, 1000}}) {
    const Matrices b = noise(Stream::y, {count, n, 1});
    add("solve", regular(count, n), [=](const Matrices& a) { return linalg::solve(a, b); });
    add("inv", regular(count, n), [](const Matrices& a) { return linalg::inv(a); });
    add("det", regular(count, n), [](const Matrices& a) { return linalg::det(a); });
    add("cholesky", definite(count, n), [](const Matrices& a) { return linalg::cholesky(a); });
  }
  // The signs of singular vectors and eigenvectors are arbitrary, so only the values are compared.
  for (const auto& [count, n] : Sizes{{10000, 3}, {500, 12}, {1, 100}, {1, 500}}) {
    const Matrices square = noise(Stream::x, {count, n, n});
    add("qr", square, [](const Matrices& a) { return linalg::qr(a).r; });
    add("svd", square, [](const Matrices& a) { return linalg::svd(a).s; });
    add("eigh", square, [](const Matrices& a) { return linalg::eigh(a).eigenvalues; });
  }
  const Matrices table = noise(Stream::x, {50000, 20});
  const Matrices column = noise(Stream::y, {50000});
  add("svd", table, [](const Matrices& a) { return linalg::svd(a).s; });
  add("lstsq", table, [=](const Matrices& a) { return linalg::lstsq(a, column).solution; });
  suite.run();
}

}  // namespace bench
