#include <iomanip>
#include <sstream>

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class T>
std::string text_of(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

TEST_CASE("tensors print as nested lists") {
  CHECK(text_of(Tensor<float>{0.9F, 0.8F, -infinity, -not_a_number}) == "[0.9, 0.8, -inf, nan]");
  CHECK(text_of(Tensor<i8>{{1, -20}, {3, 4}}) == "[[  1, -20],\n [  3,   4]]");
  CHECK(text_of(arange<int>(4).reshape({2, 2, 1})) == "[[[0],\n  [1]],\n\n [[2],\n  [3]]]");
  const Tensor<bool> flags{true, false};
  CHECK(text_of(flags.view().flip(0)) == "[false, true]");
  CHECK(text_of(full<double>({}, 2.5, Reference{})) == "2.5");
  CHECK(text_of(zeros<int>({2, 0})) == "[]");
  CHECK(text_of(Shape{2, 3}) == "[2, 3]");
  CHECK(text_of(DType::uint16) == "uint16");
}

TEST_CASE("a stream's own format is followed") {
  const auto with = [](const auto& t, auto... manipulators) {
    std::ostringstream out;
    (out << ... << manipulators) << t << 7;
    return out.str();
  };
  CHECK(with(Tensor<float>{{1, 0.125}, {-10, 2}}, std::fixed, std::setprecision(1)) ==
        "[[  1.0,   0.1],\n [-10.0,   2.0]]7");
  CHECK(with(Tensor<float16>{1.0 / 3}, std::setprecision(2)) == "[0.33]7");
  CHECK(with(Tensor<double>{1500}, std::scientific) == "[1.500000e+03]7");
  CHECK(with(Tensor<u8>{255, 1}, std::hex, std::setw(3)) == "[ ff,   1]7");
  CHECK(with(Tensor<bool>{true}, std::fixed) == "[true]7");
}

TEST_CASE("a mask in an `if` says what to write") {
  const Tensor<int> v{1, 2};
  CHECK(
      WEFT_ERROR(ShapeError, (v > 0) && (v < 3)) ==
      "operator bool: the tensor must have one element, but has shape [2]; combine masks with & "
      "and |, not && and ||, test one with any or all, and compare whole tensors with array_equal");
}

TEST_CASE("long tensors are elided") {
  CHECK(text_of(arange<int>(1001)) == "[0, 1, 2, ..., 998, 999, 1000]");
  CHECK(text_of(ones<int>({1}).expand({i64{1} << 40, 1})) ==
        "[[1],\n [1],\n [1],\n ...,\n [1],\n [1],\n [1]]");
}

}  // namespace
}  // namespace weft::test
