// The values that run.sh prints in gdb.

#include <weft/weft.hpp>

extern "C" [[gnu::noinline]] void stop_here() {}

int main() {
  const auto turned = weft::Tensor<float>{{1, 2.5}, {3, 4}}.transpose();
  const auto view = turned.view().slice({1});
  const weft::Tensor<weft::bfloat16> halves{0.5, -3};
  const weft::AnyTensor any = weft::Tensor<std::uint8_t>{65, 200}.flip(0);
  const auto huge = weft::Tensor<bool>{true}.expand({1'000'000'000});
  stop_here();
  return static_cast<int>(view.size()) - 2;
}
