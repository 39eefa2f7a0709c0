#include <complex>
#include <iomanip>
#include <sstream>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {

static_assert(ComplexElement<c64> && Element<c128> && !RealElement<c64> && !FloatElement<c64>);
static_assert(!Element<std::complex<long double>> && !Element<std::complex<int>>);
static_assert(dtype_of<c64> == DType::complex64 && element_size(DType::complex128) == 16);

TEMPLATE_TEST_CASE("complex tensors are made, read and written", "", WEFT_COMPLEXES) {
  using T = TestType;
  Tensor<T> z{{T(1, 2), 3}, {c128(0, -1), 0.5}};
  CHECK(z.to_vector() == std::vector<T>{{1, 2}, {3, 0}, {0, -1}, {0.5, 0}});
  z.set({1, 1}, c64(4, 5));
  CHECK(z(1, 1) == T(4, 5));
  CHECK(is(eye<T>(2) + zeros<T>({2}), {{1, 0}, {0, 1}}));
  CHECK(is(full<T>({2}, c128(1, 2)) + ones_like(z.slice({0})), {T(2, 2), T(2, 2)}));
  CHECK(is(tril(z), {{T(1, 2), 0}, {T(0, -1), T(4, 5)}}));
  CHECK(is(cat({z, z.flip(0)}, 1).slice({0}), {T(1, 2), 3, T(0, -1), T(4, 5)}));
  CHECK(is(slice_assign(z, {0}, T(0, 7)).slice({0}), {T(0, 7), T(0, 7)}));
  CHECK(is(mask_fill(z, z == 3, T(0, 7)).slice({0}), {T(1, 2), T(0, 7)}));
  CHECK(is(argwhere(z - 3), {{0, 0}, {1, 0}, {1, 1}}));
  CHECK(is(by_hand([](T v) { return v * v; }, z), z * z));
}

TEMPLATE_TEST_CASE("complex elements move as plain loops move them", "", WEFT_COMPLEXES) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto z = samples.tensor<TestType>(shape);
        CHECK(is(z.clone(), z));
        CHECK(agrees(WEFT_OP(mask_select), z, samples.tensor<bool>(shape)));
        if (z.size() == 0 || z.rank() == 0) return;
        const auto axis = static_cast<int>(samples.below(shape.rank()));
        const auto index = samples.indices<i32>(shape, shape[axis]);
        const auto small = samples.tensor<TestType>(shape, Values::small);
        CHECK(agrees(WEFT_OP(gather), z, axis, index));
        CHECK(agrees(WEFT_OP(select), z, axis, samples.indices<i32>({3}, shape[axis])));
        CHECK(agrees(WEFT_OP(scatter), small, axis, index, z));
        CHECK(agrees(WEFT_OP(scatter_add), small, axis, index, small));
      },
      1);
}

TEMPLATE_TEST_CASE("complex memory need only be aligned to its parts", "", WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  auto numbers = zeros<R>({2 * 3 * 40 + 1});
  const View<T, Tested> view(reinterpret_cast<T*>(numbers.mutable_view().data() + 1), {3, 40});
  const Tensor<T> column{{T(1, 2)}, {T(3, 4)}, {T(5, 6)}};
  view.assign(column);
  view *= view;
  CHECK(is(borrow(view).clone(), (column * column).expand({3, 40})));
}

TEST_CASE("complex numbers print as Python writes them") {
  const Tensor<c64> z{{c64(1, -2.5), c64(0.1F, 0)}, {c64(-0.F, -0.F), c64(not_a_number, infinity)}};
  CHECK(to_string(z) == "[[  1-2.5j,   0.1+0j],\n [   -0-0j, nan+infj]]");
  CHECK(to_string(Tensor<c128>{c128(1, 2) / 3.0}, {.precision = 2}) == "[0.33+0.67j]");
  std::ostringstream out;
  out << std::fixed << std::setprecision(1) << std::setw(10) << z.slice({0}) << dtype_of<c128>;
  CHECK(out.str() == "[  1.0-2.5j,   0.1+0.0j]complex128");
}

TEST_CASE("only visit_all gives a callable a complex tensor") {
  const AnyTensor held = Tensor<c64, Cpu>{c64(3, 4)};
  const auto needs_order = [](const auto& t) { return t.item() < t.item(); };
  CHECK(WEFT_ERROR(ValueError, held.visit(needs_order)) ==
        "visit: the tensor holds complex64; use visit_all");
  const auto bytes = [](const auto& t) { return sizeof(t.item()); };
  CHECK(held.visit_all(bytes) == 8);
  const Tensor<i16, Cpu> one{1};
  CHECK(AnyTensor(one.view()).visit_all(bytes) == 2);
  CHECK(held.cast<c128>().item() == c128(3, 4));
  CHECK(WEFT_ERROR(ValueError, held.cast<float>()) ==
        "cast: complex64 does not convert to float32; use real, imag or abs");
}

}  // namespace weft::test
