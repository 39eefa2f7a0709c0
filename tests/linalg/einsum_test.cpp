#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "support/allocations.hpp"
#include "support/numpy.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

/// The operands are small whole numbers, so every order of their sums gives the same.
template <class T>
void check_einsum(Samples& samples, const std::string& text, const std::vector<Shape>& shapes) {
  std::vector<Tensor<T>> operands;
  std::vector<Elements> inputs;
  std::string question = "np.einsum('" + text + "'";
  for (const Shape& shape : shapes) {
    question += {',', static_cast<char>('a' + operands.size())};
    inputs.emplace_back(operands.emplace_back(samples.tensor<T>(shape, Values::small)));
  }
  const auto result = einsum(text, operands);
  CHECK(result.is_contiguous());
  check_numpy(question + ")", result, inputs);
}

TEMPLATE_TEST_CASE("einsum agrees with NumPy on each kind of work", "", i32, double, c128) {
  Samples samples;
  const auto check = [&](const std::string& text, const std::vector<Shape>& shapes) {
    for (int layouts = 0; layouts < 2; ++layouts) check_einsum<TestType>(samples, text, shapes);
  };
  check("ii", {{5, 5}});
  check("iji->ji", {{4, 3, 4}});
  check("bA", {{2, 3}});
  check("->", {{}});
  check(",i", {{}, {3}});
  check(" i j , j k -> k i ", {{33, 17}, {17, 40}});
  check("bij,bjk->bik", {{7, 3, 5}, {1, 5, 4}});
  check("ij,jk", {{3, 1}, {4, 2}});
  check("ij,jk", {{3, 0}, {0, 2}});
  check("ij,jk->ki", {{0, 3}, {3, 2}});
  check("...ij,...j->...i", {{2, 1, 4, 3}, {5, 3}});
  check("i...j,j...", {{2, 3, 4}, {4, 5, 1}});
  check("bqhd,bkhd->bhqk", {{2, 19, 3, 16}, {2, 21, 3, 16}});
  check("ijk,jl->ilk", {{3, 20, 70}, {20, 9}});
  check("ijb,jkb->ikb", {{3, 3, 100}, {3, 3, 100}});
  check("ijb,jkb->ikb", {{20, 3, 5}, {3, 20, 5}});
  check("pi,qj,ijkl,rk,sl->pqrs", {{2, 3}, {2, 3}, {3, 3, 3, 3}, {2, 3}, {2, 3}});
  check("ab,bc,cd,de,ef,fg,ga,x", {{2, 3}, {3, 2}, {2, 4}, {4, 2}, {2, 2}, {2, 3}, {3, 2}, {2}});
}

TEMPLATE_TEST_CASE("einsum agrees with NumPy on random subscripts", "", i32, double) {
  Samples samples(sizeof(TestType));
  for (int round = 0; round < 150; ++round) {
    std::array<std::int64_t, 5> sizes{};
    for (auto& size : sizes) size = 1 + samples.below(samples.below(4) == 0 ? 24 : 4);
    std::string text;
    std::vector<Shape> shapes(static_cast<std::size_t>(1 + samples.below(4)));
    for (Shape& shape : shapes) {
      const auto broadcast = samples.below(12);
      for (auto rank = samples.below(5); rank > 0; --rank) {
        const auto label = samples.below(5);
        text += static_cast<char>('i' + label);
        shape.push_back(label == broadcast ? 1 : sizes.at(static_cast<std::size_t>(label)));
      }
      text += ',';
    }
    text.pop_back();
    std::string kept;
    for (auto tries = samples.below(7); tries > 0; --tries) {
      const auto label = static_cast<char>('i' + samples.below(5));
      if (text.find(label) != std::string::npos && kept.find(label) == std::string::npos)
        kept += label;
    }
    if (round % 4 != 0) text += "->" + kept;
    check_einsum<TestType>(samples, text, shapes);
  }
}

TEST_CASE("einsum keeps the element type, and its result is a value") {
  const Tensor<int> a{{1, 2}, {3, 4}};
  CHECK(is(linalg::einsum("ij,jk->ik", a, a.view()), {{7, 10}, {15, 22}}));
  CHECK(
      identical(einsum("ij,kj", on_reference(a), on_reference(a)), Tensor<int>{{5, 11}, {11, 25}}));
  auto changing = a.clone();
  const auto view = changing.mutable_view();
  const auto same = einsum("ij", view);
  view.fill(0);
  CHECK(is(same, a));
  CHECK(is(einsum("i->", Tensor<u8>{200, 100}), full<u8>({}, 44)));
  CHECK(is(einsum("i,i", Tensor<double>{1, 2}, Tensor<c128>{c128(0, 1), 3}),
           full<c128>({}, c128(6, 1))));
  // The first product is beyond the range of a half.
  const auto large = full<float16>({2, 2}, 512);
  CHECK(is(einsum("ij,jk,kl", large, large, full<float16>({2, 2}, 0x1p-10)),
           full<float16>({2, 2}, 1024)));
}

TEST_CASE("einsum picks an order that needs little memory") {
  // In the order given, the first product would have 2^40 elements.
  const auto v = ones<double>({1 << 20});
  CHECK(einsum("i,j,i,j", v, v, v, v).item() == 0x1p40);
  CHECK(einsum("i,j,k,i,j,k", v, v, v, v, v, v).item() == 0x1p60);
}

#if !defined(__CUDACC__) && !defined(WEFT_SANITIZED)
TEST_CASE("contractions take no memory in a warm loop") {
  const auto a = ones<double>({4, 4, 4});
  const auto round = [&] {
    const auto b = einsum("abc,cde,efg,gax->bdf", a, a, a, a);
    static_cast<void>(corrcoef(trace(tensordot(b, a, 1)), vecdot(a, b)));
  };
  round();
  CHECK(allocations_of(round).calls == 0);
}
#endif

TEST_CASE("einsum says what is wrong") {
  const auto a = zeros<double>({2, 3});
  CHECK(WEFT_ERROR(ValueError, einsum("ij,jk", a)) == "einsum: \"ij,jk\" is for 2 operands, not 1");
  CHECK(WEFT_ERROR(ValueError, einsum("", std::vector<Tensor<double>>{})) ==
        "einsum: \"\" is for 1 operands, not 0");
  CHECK(WEFT_ERROR(ValueError, einsum("i..j", a)) ==
        "einsum: \"i..j\" has '.' where a letter or \"...\" is needed");
  CHECK(WEFT_ERROR(ValueError, einsum("ij->i->j", a)) ==
        "einsum: \"ij->i->j\" has '-' where a letter or \"...\" is needed");
  CHECK(WEFT_ERROR(ValueError, einsum("...i...", a)) ==
        "einsum: \"...i...\" has two ellipses in a term");
  CHECK(WEFT_ERROR(ValueError, einsum("ij->k", a)) ==
        "einsum: the result of \"ij->k\" has 'k', which no operand has");
  CHECK(WEFT_ERROR(ValueError, einsum("ij->ii", a)) ==
        "einsum: the result of \"ij->ii\" has 'i' twice");
  CHECK(WEFT_ERROR(ValueError, einsum("...->", a)) ==
        "einsum: the result of \"...->\" needs \"...\" for 2 unnamed axes");
  CHECK(WEFT_ERROR(ShapeError, einsum("ijk", a)) ==
        "einsum: \"ijk\" names 3 axes, but operand 0 has shape [2, 3]");
  CHECK(WEFT_ERROR(ShapeError, einsum("ii", a)) ==
        "einsum: the axes 'i' of operand 0, of shape [2, 3], differ in size");
  CHECK(WEFT_ERROR(ShapeError, einsum("ij,jk", a, a)) ==
        "einsum: 'j' has size 2 in operand 1, of shape [2, 3], but 3 before it");
  const auto deep = zeros<double>({1, 1, 1, 1, 1, 1, 1});
  CHECK(WEFT_ERROR(ShapeError, einsum("abcdefg,hijklmn", deep, deep)) ==
        "einsum: \"abcdefg,hijklmn\" gives rank 14, which is over the limit of 12");
}

TEMPLATE_TEST_CASE("tensordot agrees with NumPy", "", i32, double, c128) {
  Samples samples;
  for (int round = 0; round < 6; ++round) {
    const auto size = [&] { return samples.below(9) + (round == 0 ? 0 : 1); };
    const Shape shape{size(), size(), size()};
    const auto a = samples.tensor<TestType>(shape, Values::small);
    const auto b = samples.tensor<TestType>({shape[1], shape[2], size()}, Values::small);
    check_numpy("np.tensordot(a, b)", tensordot(a, b), {a, b});
    check_numpy("np.tensordot(a, b, 0)", tensordot(a, b, 0), {a, b});
    check_numpy("np.tensordot(a, a, ([2, 0], [-1, 0]))", tensordot(a, a, {2, 0}, {-1, 0}), {a});
    check_numpy("np.tensordot(a, b, (1, 0))", tensordot(a.view(), b, 1, 0), {a, b});
  }
}

TEST_CASE("tensordot says what is wrong") {
  const auto a = zeros<double>({2, 1});
  CHECK(WEFT_ERROR(ShapeError, tensordot(a, a, 1)) ==
        "tensordot: axis 1 of shape [2, 1] and axis 0 of shape [2, 1] differ in size");
  CHECK(WEFT_ERROR(ShapeError, tensordot(a, a, 3)) ==
        "tensordot: shapes [2, 1] and [2, 1] do not each have 3 axes");
  CHECK(WEFT_ERROR(ValueError, tensordot(a, a, {0, 1}, {0})) ==
        "tensordot: 2 axes cannot be paired with 1");
  CHECK(WEFT_ERROR(IndexError, tensordot(a, a, {0, 0}, {0, 0})) ==
        "tensordot: axis 0 is listed twice");
}

TEST_CASE("einsum orders many operands so that no partial result grows") {
  // A ring of 40 labels, with each link given 20 times and out of order. Each of its 2^40 terms
  // is 1.
  constexpr int labels = 40;
  const auto letter = [](int k) { return static_cast<char>(k < 26 ? 'a' + k : 'A' + k - 26); };
  std::string subscripts;
  std::vector<Tensor<double>> links;
  for (int i = 0; i < 20 * labels; ++i) {
    const int link = i * 17 % labels;
    subscripts += {letter(link), letter((link + 1) % labels), ','};
    links.push_back(full<double>({2, 2}, i % 2 == 0 ? 2 : 0.5));
  }
  subscripts.pop_back();
  CHECK(einsum(subscripts + "->", links).item() == 0x1p40);
}

}  // namespace
}  // namespace weft::test
