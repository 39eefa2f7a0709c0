// Runs a kernel of each of the library's families, and says on which instruction set.

#include <cstdio>
#include <string>
#include <weft/fft.hpp>
#include <weft/linalg/solvers.hpp>

namespace {

bool all_agree() {
  using namespace weft;
  const auto k = (arange<int>(600 * 600) * 7 % 600).reshape({600, 600});
  const auto x = cast<float>(k);
  const auto sorted = sort(x, 1);
  Philox random(1);
  const auto doubled = map_elements([](float v) { return 2 * v; }, x);
  const auto square = cast<double>(x.narrow(0, 0, 40).narrow(1, 0, 40)) + eye<double>(40) * 1e5;
  return array_equal(sorted, arange<int>(600).expand({600, 600})) &&
         array_equal(gather(x, 1, argsort(x, 1)), sorted) &&
         array_equal(scatter_add(zeros_like(x), 1, k, x), sorted) &&
         array_equal(matmul(x, eye<float>(600) * 2), doubled) &&
         array_equal(fuse([](auto v) { return v * 3 - v; }, x.transpose()).transpose(), doubled) &&
         array_equal(cumsum(k, 1).narrow(1, 599, 1), sum(k, 1, keepdims)) &&
         argwhere(k == 0).size(0) == mask_select(x, k == 0).size() &&
         argmax(sorted).item() == 599 && allclose(log(exp(x / 100 + 1)), x / 100 + 1) &&
         allclose(matmul(linalg::inv(square), square), eye<double>(40)) &&
         allclose(sum(log(linalg::svdvals(square))), linalg::slogdet(square).logabsdet) &&
         allclose(fft::irfft(fft::rfft(x)), x, 0, 1e-3) && all(uniform<float>(random, {999}) < 1);
}

}  // namespace

int main() {
  const bool agree = all_agree();
  std::printf("%s %s\n", std::string(weft::instruction_set()).c_str(),
              agree ? "agrees" : "differs");
}
